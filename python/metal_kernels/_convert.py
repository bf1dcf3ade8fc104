"""The rarer conversions of arguments, which the extension module calls back for."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray


def dtype_named(name: Any) -> np.dtype[Any]:
    if isinstance(name, str) and name == "bfloat16":
        try:
            import ml_dtypes
        except ImportError:
            raise TypeError("NumPy needs ml_dtypes for bfloat16; pip install ml_dtypes") from None
        name = ml_dtypes.bfloat16
    dtype: np.dtype[Any] = np.dtype(name)
    return dtype


def host_array(value: Any, op: str, name: str) -> NDArray[Any]:
    """Any array-like as a plain array. Python floats and float64 scalars become float32."""
    masked = sys.modules.get("numpy.ma")
    if masked and isinstance(value, masked.MaskedArray):
        raise TypeError(
            f"{op}: argument '{name}' is masked, and the mask would be lost; "
            f"use {name}.filled(value)"
        )
    array = np.asarray(value)
    if array.dtype == np.float64 and (array.ndim == 0 or isinstance(value, (list, tuple))):
        return array.astype(np.float32)
    return array


def usable_copy(array: NDArray[Any]) -> NDArray[Any]:
    """An aligned copy in native byte order."""
    return array.astype(array.dtype.newbyteorder("="))
