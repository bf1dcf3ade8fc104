"""What a Python function's code reads, other than its arguments."""

from __future__ import annotations

import dis
import functools
import itertools
import sys
from types import CodeType
from typing import NamedTuple

_CODES_KEPT = 4096
_TAKES_ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD")
# Built-in functions that can read state which no name leads to.
_REACHING_OUT = frozenset(("__import__", "eval", "exec", "globals", "input", "open", "vars"))
#: The modules of the functions that a traced function calls, which keep no state of a user's.
OUR_OPS = (
    "metal_kernels._arrays",
    "metal_kernels._ops",
    "metal_kernels._fuse",
    "metal_kernels._devices",
)


class Name(NamedTuple):
    """A global, or a variable of the closure. bindings/survey.cpp reads the fields by position."""

    text: str
    cell: int | None  # Its place in the closure.
    paths: tuple[tuple[str, ...], ...]  # The attributes that each use of it takes, one of another.
    draws: bool  # Whether one of those is `random`.
    reaches_out: bool


@functools.lru_cache(maxsize=_CODES_KEPT)
def reads_of(code: CodeType) -> tuple[object, tuple[Name, ...]]:
    """What stands in a key for this code and any that equals it, and the names that it reads."""
    uses: dict[tuple[str, int | None], dict[tuple[str, ...], None]] = {}
    for is_cell, (text, *path) in _paths_in(code):
        if not is_cell or text in code.co_freevars:
            cell = code.co_freevars.index(text) if is_cell else None
            uses.setdefault((text, cell), {})[tuple(path)] = None
    return object(), tuple(
        Name(
            text,
            cell,
            tuple(paths),
            draws=any("random" in path for path in paths),
            reaches_out=cell is None and text in _REACHING_OUT,
        )
        for (text, cell), paths in uses.items()
    )


def _paths_in(code: CodeType) -> list[tuple[bool, tuple[str, ...]]]:
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    paths = []
    for position, step in enumerate(steps):
        if step.opname == "IMPORT_NAME":
            paths.append((False, ("__import__",)))
        elif step.opname.startswith("LOAD") and step.opname.endswith(("DEREF", "GLOBAL", "NAME")):
            later = (steps[i] for i in range(position + 1, len(steps)))
            taken = itertools.takewhile(lambda x: x.opname in _TAKES_ATTRIBUTE, later)
            paths.append((step.opname.endswith("DEREF"), (step.argval, *(x.argval for x in taken))))
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return paths + [path for nested in inner for path in _paths_in(nested)]


def is_written_in_caller(number: float) -> bool:
    """Whether the code that called an op has this number as a constant."""
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(OUR_OPS):
        frame = frame.f_back
    return number in _numbers_in(frame.f_code)


@functools.lru_cache(maxsize=_CODES_KEPT)
def _numbers_in(code: CodeType) -> list[object]:
    steps = dis.get_instructions(code)
    constants = (step.argval for step in steps if step.opname in ("LOAD_CONST", "LOAD_SMALL_INT"))
    return [constant for constant in constants if type(constant) in (int, float)]
