"""Winning configurations, in the disk cache."""

import contextlib
import functools
import hashlib
import inspect
import marshal
from collections.abc import Iterator
from types import FunctionType

from .. import _core
from .._kernels.kernel import Kernel
from .._kernels.library import Library
from .._toolchain.errors import FormatError
from .._toolchain.formats import cache
from .trials import Trials

_FORMAT = "tuned 1"


def entry_for(trials: Trials, device: _core.Device, key: object) -> str:
    threads = _core.num_threads() if device.kind == "cpu" else None
    facts = (_FORMAT, device.name, threads, trials.configurations, trials.tolerance)
    parts = key if isinstance(key, tuple) else (key,)
    key = [list(_identity_of(x, set())) if isinstance(x, Kernel | Library) else x for x in parts]
    identity = list(_identity_of(trials.launch, set()))
    return hashlib.sha256(repr((facts, key, identity)).encode()).hexdigest()


def _identity_of(value: object, seen: set[FunctionType]) -> Iterator[object]:
    """A function's code, and the sources and numbers that it names, so that an edit tunes anew."""
    if isinstance(value, Kernel | Library):
        program = value._builds.program
        names = value.kernels if isinstance(value, Library) else repr(value)
        yield names, program.source, getattr(program, "options", None)
    elif isinstance(value, functools.partial):
        for part in (value.func, *value.args, *value.keywords.values()):
            yield from _identity_of(part, seen)
    elif callable(value) and isinstance(function := inspect.unwrap(value), FunctionType):
        yield from _identity_of_function(function, seen)
    else:
        yield value if isinstance(value, str | int | float) else type(value).__qualname__


def _identity_of_function(function: FunctionType, seen: set[FunctionType]) -> Iterator[object]:
    """Only those in the first one's module are followed."""
    if function in seen or any(other.__module__ != function.__module__ for other in seen):
        return
    seen.add(function)
    # The earliest versions of marshal do not depend on what else refers to an object.
    yield marshal.dumps(function.__code__, 2)
    with contextlib.suppress(ValueError):  # A variable that it names has no value yet.
        named = inspect.getclosurevars(function)
        for _, value in sorted({**named.globals, **named.nonlocals}.items()):
            yield from _identity_of(value, seen)


def recall(entry: str, count: int) -> int | None:
    with contextlib.suppress(FormatError):
        if (record := cache.load(entry)) and (number := record.get("winner", int)) in range(count):
            return number
    return None


def remember(entry: str, number: int) -> None:
    cache.store(entry, {"winner": number})
