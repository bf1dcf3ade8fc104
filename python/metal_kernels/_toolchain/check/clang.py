"""Runs the clang inside the ziglang package, and reads its diagnostics."""

import importlib.util
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..diagnostics import in_metal_terms
from ..errors import ToolchainError
from ..headers import header_root

# The file that compiled text claims to be. Each of its lines holds one token of the source.
TOKEN_FILE = "mk_tokens"

# One target, so that every machine gives the same findings.
_FLAGS = (
    *("-target", "x86_64-unknown-linux-gnu", "-fsyntax-only", "-nostdinc", "-ferror-limit=0"),
    *("-fno-caret-diagnostics", "-fno-color-diagnostics", "-fno-spell-checking"),
    *("-fshow-overloads=all", "-fno-elide-type", "-ftemplate-backtrace-limit=0"),
    "-fbracket-depth=2048",
)
_MESSAGE = re.compile(
    r"(?:(?P<file>.+?):(?P<line>\d+):(?:(?P<column>\d+):)? )?"
    r"(?:fatal )?(?P<level>error|warning|note): (?P<text>.*)"
)


@dataclass
class Message:
    file: str
    line: int
    column: int
    level: str
    text: str
    notes: list["Message"] = field(default_factory=list)

    @property
    def index(self) -> int | None:
        """The user's token that it is about, or else the one that led into the library."""
        places = (self, *self.causes)
        return next((item.line - 1 for item in places if item.file == TOKEN_FILE), None)

    @property
    def causes(self) -> list["Message"]:
        """The uses of templates that led here, innermost first."""
        return [note for note in self.notes if note.text.endswith("requested here")]

    @property
    def candidates(self) -> list["Message"]:
        """Why each overload was passed over."""
        return [note for note in self.notes if note.text.startswith("candidate ")]


def find_clang() -> list[str]:
    """The command that runs it."""
    package = importlib.util.find_spec("ziglang")
    if package is None or package.origin is None:
        raise ToolchainError(
            "checking needs clang, which comes with the 'check' extra; "
            'install it with: pip install "metal-kernels[check]"'
        )
    return [str(Path(package.origin).with_name("zig")), "clang"]


def compile_text(clang: Sequence[str], text: str, flags: Sequence[str]) -> list[Message]:
    result = subprocess.run(
        [*clang, *_FLAGS, "-isystem", str(header_root()), *flags, "-"],
        input=text.encode(errors="replace"),
        capture_output=True,
        check=False,
    )
    log = result.stderr.decode(errors="replace")
    messages = read_messages(in_metal_terms(log))
    # Otherwise a crash, or a missing library, would pass for a clean source.
    if result.returncode != 0 and (
        result.returncode != 1 or "fatal error: '" in log or not messages
    ):
        raise ToolchainError(f"clang failed with status {result.returncode}:\n{log[-2000:]}")
    return messages


def read_messages(log: str) -> list[Message]:
    messages: list[Message] = []
    for match in filter(None, map(_MESSAGE.fullmatch, log.split("\n"))):
        line, column = int(match["line"] or 1), int(match["column"] or 1)
        message = Message(match["file"] or "", line, column, match["level"], match["text"])
        if message.level != "note":
            messages.append(message)
        elif messages:
            messages[-1].notes.append(message)
    return messages
