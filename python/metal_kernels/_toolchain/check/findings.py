"""What the rules find: at a token first, and then at a place in the user's files."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class Finding:
    index: int  # Of a token in the preprocessed source.
    severity: Severity
    message: str


@dataclass(frozen=True)
class PlacedFinding:
    file: str
    line: int
    column: int
    severity: Severity
    message: str


def error(index: int, message: str) -> Finding:
    """Only for what Apple's compiler is known to refuse."""
    return Finding(index, "error", message)


def warning(index: int, message: str) -> Finding:
    return Finding(index, "warning", message)


def finding(index: int, message: str, *, certain: bool) -> Finding:
    return error(index, message) if certain else warning(index, message)
