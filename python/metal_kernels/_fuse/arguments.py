"""Finds the arrays in a call, and a key for all else that its trace could depend on.

That includes the globals and closures of its functions, so a changed value is never missed.
"""

from __future__ import annotations

import functools
from types import BuiltinFunctionType, ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from .._core import Device, Surveyor
from .bytecode import OUR_OPS, reads_of

if TYPE_CHECKING:
    from collections.abc import Callable

# Their functions and classes keep no state that could change a trace, but for `numpy.random`.
_PURE_PACKAGES = frozenset(
    ("metal_kernels", "numpy", "ml_dtypes", "builtins", "math", "operator", "_operator")
) | {"functools", "_functools", "itertools", "typing"}
_PLAIN = frozenset((bool, int, float, str, bytes, type(None), type(...), range, Device))


class Keyed:
    """A callable of ours that stands for something else in a key."""

    def _key_source(self) -> object:
        raise NotImplementedError


def is_array(value: object) -> bool:
    return hasattr(value, "__dlpack__") and not isinstance(value, (np.generic, type))


def with_arrays(
    value: Any, replace: Callable[[Any], object], is_wanted: Callable[[object], bool] = is_array
) -> Any:
    """A copy of some tuples, lists and dicts, with the arrays replaced in the order of a survey."""
    if type(value) is dict:
        return {name: with_arrays(item, replace, is_wanted) for name, item in value.items()}
    if _is_sequence(value):
        items = [with_arrays(item, replace, is_wanted) for item in value]
        return getattr(value, "_make", type(value))(items)
    return replace(value) if is_wanted(value) else value


def _is_sequence(value: object) -> bool:
    return type(value) in (tuple, list) or (isinstance(value, tuple) and hasattr(value, "_make"))


def _stand_in(value: object) -> tuple[object, object] | None:
    """For a value of a rarer type: what goes in the key as it is, and what is surveyed for it.

    None if it could change unseen.
    """
    if isinstance(value, np.number | np.bool):
        return value.tobytes(), None
    if isinstance(value, Keyed):
        return None, value._key_source()
    if isinstance(value, slice):
        return None, (value.start, value.stop, value.step)
    if isinstance(value, functools.partial):
        return None, (value.func, value.args, value.keywords)
    return (value, None) if isinstance(value, np.dtype) or _is_pure(value) else None


def _followed(value: object, path: tuple[str, ...]) -> object:
    """What a dotted name stands for, as far as it leads through modules."""
    for name in path:
        if type(value) is not ModuleType or name not in vars(value):
            break
        value = vars(value)[name]
    return value


def _has_own_members(kind: type) -> bool:
    """A named tuple's own methods could read anything."""
    known = {"count", "index", *getattr(kind, "_fields", ())}
    return any(name not in known and name[0] != "_" for name in dir(kind))


def _is_pure(value: object) -> bool:
    if isinstance(value, ModuleType):
        return value.__name__ in _PURE_PACKAGES
    if isinstance(value, np.ufunc):
        return True
    owner = getattr(value, "__self__", None)
    module = getattr(value, "__module__", None) or ""
    return (
        isinstance(value, (type, BuiltinFunctionType, type(np.sum)))
        and (owner is None or type(owner) is ModuleType)
        and module.partition(".")[0] in _PURE_PACKAGES
        and "random" not in module
    )


#: Takes a function and its arguments. Gives the key, or None if something could change unseen; the
#: arguments' arrays followed by those that a function names; and how many are arguments.
survey = Surveyor(
    SimpleNamespace(
        our_ops=OUR_OPS,
        pure_packages=_PURE_PACKAGES,
        plain_types=_PLAIN,
        reads_of=reads_of,
        followed=lambda module, paths: [_followed(module, path) for path in paths],
        is_array=is_array,
        has_own_members=_has_own_members,
        stand_in=_stand_in,
    )
).survey
