"""The array that stays on a device."""

from __future__ import annotations

import math
import operator
import sys
from typing import TYPE_CHECKING, Any, NoReturn, SupportsIndex

import numpy as np

from .. import _core
from . import dlpack, pickles, views
from . import torch as _torch
from .convert import is_python_data
from .in_place import is_updating
from .methods import OPS, Methods

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from numpy.typing import DTypeLike, NDArray

    from .._core import Device, Storage
    from .._types import Operand


class Array(Methods):
    """A strided array on one device. Ops on it are queued in order, and reading it waits.

    Make one with `asarray`, `zeros`, `arange`, `from_dlpack` or the like.
    """

    __module__ = "metal_kernels"
    __slots__ = ("__weakref__", "_storage")
    _storage: Storage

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
        return self._view(lambda layout: views.transpose(layout, axes))

    def reshape(self, *shape: int | Sequence[int]) -> Array:
        """The same elements in C order: a view if the strides allow one, else a copy."""
        return self._storage.reshape(views.new_shape(self.shape, shape))

    def _view(self, view: Callable[[views.Layout], views.Layout]) -> Array:
        return self._storage.view(*view(views.layout_of(self._storage)))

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
        view = self._view_at(key)
        chosen: Array = OPS["get_item"](self, key) if view is None else view
        return chosen

    def _view_at(self, key: Any) -> Array | None:
        """None if the key selects no view."""
        view = _core.plainly_indexed(self, key)
        if view is None and views.is_basic(key):
            return self._view(lambda layout: views.index(layout, key))
        return view

    def __setitem__(self, key: Any, value: Operand) -> None:
        if is_python_data(value) and not np.isscalar(value):
            value = np.asarray(value, self.dtype)
        elif isinstance(value, np.integer) and self.dtype.kind == "i":
            value = int(value)  # NumPy refuses one that does not fit, where it wraps an array.
        if (view := self._view_at(key)) is not None:
            _core.assign(view, value)
        else:
            OPS["set_item"](self, key, value)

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

    @property
    def __array_priority__(self) -> int:
        """Above an ndarray's 0, so that `host + d` comes to us rather than copy `d` to the host.

        NumPy would then make `host += d` into `host = host + d`, so there it is below. It stays
        above a NumPy scalar's, since a scalar cannot change in place.
        """
        return -1 if is_updating(sys._getframe().f_back) else 100

    @property
    def __torch_function__(self) -> Callable[..., Any]:
        """Without this, PyTorch would turn `tensor += d` into `tensor = tensor + d`."""
        is_index = not self.shape and self.dtype.kind in "iu"
        if is_index and not _torch.is_updating_through_torch(sys._getframe().f_back):
            # In `torch.zeros(d0, d1)`, PyTorch would take an object with the hook for all sizes.
            raise AttributeError("an Array that can be an index has no __torch_function__")
        return self._call_torch_function

    @classmethod
    def _call_torch_function(
        cls,
        function: Callable[..., Any],
        types: object,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        return _torch.call_function(cls, function, args, kwargs or {})

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return dlpack.export(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack.device_code(self.device)

    def __copy__(self) -> Array:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Array:
        return self.copy()

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return pickles.reduced(self, operator.index(protocol))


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
