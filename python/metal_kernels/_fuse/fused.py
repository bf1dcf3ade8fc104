"""What `mk.fuse` returns."""

from __future__ import annotations

import contextlib
import functools
import inspect
import pkgutil
from types import MethodType
from typing import TYPE_CHECKING, Any, cast

from .._arrays.torch import is_being_compiled, uncompiled
from .arguments import Keyed
from .calling import call, source_of_call

if TYPE_CHECKING:
    from collections.abc import Callable

    from .._types import Result


class Fused(Keyed):
    """Call it as you would the function. It also takes `out=` and `device=`, unless the function
    has parameters of those names."""

    __wrapped__: Callable[..., Any]
    __name__ = "function"

    def __init__(self, function: Callable[..., Any], maker: object) -> None:
        """`maker` is the public function that a pickle names, since this class is private."""
        self._maker = maker
        functools.update_wrapper(self, function, updated=())

    def __call__(self, /, *args: Any, **kwargs: Any) -> Result:
        if is_being_compiled():
            return cast("Result", uncompiled(self.__call__, *args, **kwargs))
        out, device = self._take_options(kwargs) if kwargs else (None, None)
        return call(self.__name__, self.__wrapped__, args, kwargs, out, device)

    def source(self, /, *args: Any, **kwargs: Any) -> str:
        """The MSL of the kernels that this call would run. Nothing is compiled."""
        device = self._take_options(kwargs)[1]
        return source_of_call(self.__name__, self.__wrapped__, args, kwargs, device)

    def _take_options(self, kwargs: dict[str, Any]) -> list[Any]:
        return [
            None if name in self._parameters else kwargs.pop(name, None)
            for name in ("out", "device")
        ]

    @functools.cached_property
    def _parameters(self) -> set[str]:
        with contextlib.suppress(ValueError):  # A built-in function may have no signature.
            return set(inspect.signature(self.__wrapped__).parameters)
        return set()

    def _key_source(self) -> object:
        # A function can read attributes that were set on it.
        return [
            value for name, value in vars(self).items() if name == "__wrapped__" or name[0] != "_"
        ]

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return (
            self if instance is None else Fused(MethodType(self.__wrapped__, instance), self._maker)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        function = self.__wrapped__
        # As a decorator this has taken the function's name, by which pickle would look for it.
        with contextlib.suppress(AttributeError, ImportError, ValueError):
            if pkgutil.resolve_name(f"{function.__module__}:{function.__qualname__}") is self:
                function.__qualname__ += ".__wrapped__"
        return self._maker, (function,)

    def __repr__(self) -> str:
        return f"<fused {self.__name__}>"
