"""Making arrays that live on a device."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from . import _core
from ._convert import dtype_named, is_python_data
from ._views import shape_from

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import DTypeLike

    from ._array import Array
    from ._types import DeviceLike, Operand, SupportsDLPack


def asarray(
    x: Operand,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike = None,
    copy: bool | None = None,
) -> Array:
    """`x` as an Array on `device`: by default the one that holds it, else the default device.

    An Array or a DLPack tensor is copied only if its type or device has to change. A NumPy array
    is copied unless `copy=False`, which shares its memory or raises ValueError.
    """
    if copy is not None and not isinstance(copy, (bool, np.bool)):
        raise TypeError(f"asarray: copy must be True, False or None, not {copy!r}")
    converts = is_python_data(x) or np.isscalar(x)
    if converts and copy is False:
        raise ValueError("asarray: a number or a list needs a copy; leave out copy=False")
    if not converts and not hasattr(x, "__dlpack__"):
        x = np.asanyarray(x)
    # No kernel can read float64, so it is converted here if the caller has said what to.
    is_float64 = isinstance(x, np.ndarray) and x.dtype.kind == "f" and x.itemsize > 4
    if dtype is not None and copy is not False and (converts or is_float64):
        x = np.asanyarray(x, dtype_named(dtype))
    return _core.asarray(x, dtype, device, None if copy is None else bool(copy))


def from_dlpack(x: SupportsDLPack, *, device: DeviceLike = None, copy: bool | None = None) -> Array:
    """An Array that shares the memory of a tensor from PyTorch, MLX, CuPy or NumPy."""
    if not hasattr(x, "__dlpack__"):
        raise TypeError(f"from_dlpack: {type(x).__name__} has no __dlpack__; use asarray")
    if isinstance(x, np.ndarray):
        device = device or "cpu"
        if copy is None and _core.find_device(device).kind == "cpu":
            try:
                return asarray(x, device=device, copy=False)
            except ValueError:
                raise ValueError(
                    "from_dlpack: a misaligned, byte-swapped or float64 array cannot be shared; "
                    "use asarray, which copies"
                ) from None
    return asarray(x, device=device, copy=copy)


def empty(
    shape: int | Sequence[int], dtype: DTypeLike | None = None, *, device: DeviceLike = None
) -> Array:
    """A new Array whose elements are not set. The type is float32 unless given."""
    return _core.new_array("empty", shape_from(shape), dtype, device)


def zeros(
    shape: int | Sequence[int], dtype: DTypeLike | None = None, *, device: DeviceLike = None
) -> Array:
    """A new Array of zeros. The type is float32 unless given."""
    return _core.new_array("zeros", shape_from(shape), dtype, device)
