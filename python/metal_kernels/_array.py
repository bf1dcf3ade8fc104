"""The array that stays on a device."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from . import _core, _dlpack, _views
from ._convert import is_python_data

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from numpy.typing import DTypeLike, NDArray

    from ._core import Device, Storage
    from ._types import Operand

    Operator = Callable[["Array", object], "Array"]


def _apply(op: str, a: object, b: object, out: Array | None) -> Any:
    for operand in (a, b):
        if not isinstance(operand, (Array, int, float, list, tuple, range, complex)) and not (
            hasattr(operand, "__array__") or hasattr(operand, "__dlpack__")
        ):
            return NotImplemented
    if op == "matmul":
        if out is not None and np.ndim(b) == 1:  # type: ignore[arg-type]
            # The result has an axis fewer, and would broadcast to fill `out`.
            raise ValueError("a @= b needs a matrix for b, not a vector; use a = a @ b")
        return _core.product(op, a, b, "auto", out, None)
    return _core.binary(op, a, b, out, None)


def _forward(op: str) -> Operator:
    return lambda self, other: _apply(op, self, other, None)


def _reflected(op: str) -> Operator:
    return lambda self, other: _apply(op, other, self, None)


def _in_place(op: str) -> Operator:
    return lambda self, other: _apply(op, self, other, self)


class Array:
    """A strided array on one device. Ops on it are queued in order, and reading it waits.

    Make one with `asarray`, `empty`, `zeros` or `from_dlpack`.
    """

    __module__ = "metal_kernels"
    __slots__ = ("__weakref__", "_storage")
    _storage: Storage

    # Makes `ndarray + Array` come to us, rather than copy the Array to the host.
    __array_priority__ = 100

    def __init__(self, *args: NoReturn, **kwargs: NoReturn) -> None:
        raise TypeError("an Array cannot be made directly; use mk.asarray, mk.empty or mk.zeros")

    @property
    def shape(self) -> tuple[int, ...]:
        return self._storage.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._storage.dtype

    @property
    def device(self) -> Device:
        return self._storage.device

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def strides(self) -> tuple[int, ...]:
        """In bytes, as in NumPy."""
        return tuple(stride * self.dtype.itemsize for stride in self._storage.strides)

    @property
    def T(self) -> Array:
        """A view with the axes reversed."""
        return self.transpose()

    def transpose(self, *axes: int | Sequence[int]) -> Array:
        """A view with the axes in the order given, or reversed."""
        return _views.transpose(self._storage, axes)

    def reshape(self, *shape: int | Sequence[int]) -> Array:
        """The same elements in C order: a view if the strides allow one, else a copy."""
        return _views.reshape(self._storage, shape)

    def astype(self, dtype: DTypeLike, *, copy: bool = True) -> Array:
        """A converted copy; with `copy=False`, the array itself if it has this type."""
        return _core.asarray(self, dtype, None, copy or None)

    def copy(self) -> Array:
        """A new array on the same device, in C order."""
        result = _core.new_array("empty", self.shape, self.dtype, self.device)
        _core.assign(result, self)
        return result

    def numpy(self, *, copy: bool = True) -> NDArray[Any]:
        """Waits for queued work and returns a copy.

        `copy=False` shares the memory instead, and raises ValueError where the host cannot see it.
        """
        return self._storage.to_numpy(copy is not False)

    def item(self) -> Any:
        """The only element, as a Python number."""
        if self.size != 1:
            raise ValueError(
                f"only an Array of one element is a number, and this has shape {self.shape}; "
                "use mk.any, mk.all or an index"
            )
        return self.numpy().item()

    def __getitem__(self, key: Any) -> Array:
        return _views.index(self._storage, key)

    def __setitem__(self, key: Any, value: Operand) -> None:
        if is_python_data(value) and not np.isscalar(value):
            value = np.asarray(value, self.dtype)
        elif isinstance(value, np.integer) and self.dtype.kind == "i":
            value = int(value)  # NumPy refuses one that does not fit, where it wraps an array.
        _core.assign(self[key], value)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an Array with no axes has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, value: object) -> bool:
        return bool(_core.reduce("any", self == value, None, None, None, False, None))

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __index__(self) -> int:
        if self.shape or self.dtype.kind not in "iu":
            raise TypeError("only an integer Array with no axes is an index")
        return operator.index(self.item())

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec and not self.shape else super().__format__(spec)

    def __repr__(self) -> str:
        options = np.get_printoptions()
        abridged = self.size > options["threshold"]
        shown = _edges(self, options["edgeitems"]) if abridged else self.numpy()
        threshold = 0 if abridged else None
        text = np.array2string(shown, separator=", ", prefix="Array(", threshold=threshold)
        shape = f"shape={self.shape}, " if abridged or self.size == 0 else ""
        return f"Array({text}, {shape}dtype={self.dtype}, device='{self.device}')"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        shares = copy is False
        return np.asarray(self.numpy(copy=not shares), dtype, copy=False if shares else None)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return _dlpack.export(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.device_code(self.device)

    def __copy__(self) -> Array:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Array:
        return self.copy()

    def __reduce__(self) -> NoReturn:
        raise TypeError("an Array cannot be pickled; pickle its .numpy()")

    def __neg__(self) -> Array:
        result: Array = _core.unary("negative", self, None, None)
        return result

    __add__ = _forward("add")
    __radd__ = _reflected("add")
    __iadd__ = _in_place("add")
    __sub__ = _forward("subtract")
    __rsub__ = _reflected("subtract")
    __isub__ = _in_place("subtract")
    __mul__ = _forward("multiply")
    __rmul__ = _reflected("multiply")
    __imul__ = _in_place("multiply")
    __truediv__ = _forward("divide")
    __rtruediv__ = _reflected("divide")
    __itruediv__ = _in_place("divide")
    __matmul__ = _forward("matmul")
    __rmatmul__ = _reflected("matmul")
    __imatmul__ = _in_place("matmul")
    __eq__ = _forward("equal")  # type: ignore[assignment]
    __ne__ = _forward("not_equal")  # type: ignore[assignment]
    __lt__ = _forward("less")
    __le__ = _forward("less_equal")
    __gt__ = _forward("greater")
    __ge__ = _forward("greater_equal")


def _edges(array: Array, count: int) -> NDArray[Any]:
    """Only the elements that an abridged repr shows, with one more to stand for each gap."""
    storage = array._storage
    shape, strides, shown = [], [], []
    for size, stride in zip(storage.shape, storage.strides, strict=True):
        # A long axis becomes two: which end, and the place within it.
        ends, length = (2, count + 1) if size > 2 * (count + 1) else (1, size)
        if ends > 1:
            shape.append(ends)
            strides.append((size - length) * stride)
        shape.append(length)
        strides.append(stride)
        shown.append(ends * length)
    return storage.view(shape, strides, storage.offset).numpy().reshape(shown)
