"""RMS norm and softmax along the last axis, for float32, float16 and bfloat16.

They take C-contiguous arrays. NumPy's give a NumPy result, and an `mk.Array` stays on its device.
"""

from typing import Any

import metal_kernels as mk
import numpy as np

from . import _kernels

_library = mk.load(_kernels)
_SIMD_WIDTH = 32
_LARGEST_GROUP = 256


def rms_norm(x: Any, weight: Any, *, epsilon: float = 1e-6, device: Any = None) -> Any:
    """`x / sqrt(mean(x**2) + epsilon) * weight`"""
    if weight.shape != x.shape[-1:]:
        raise ValueError(f"rms_norm: weight has shape {weight.shape}; it needs {x.shape[-1:]}")
    return _for_each_row("rms_norm", x, weight=weight, epsilon=epsilon, device=device)


def softmax(x: Any, *, device: Any = None) -> Any:
    """`exp(x) / sum(exp(x))`, without overflow. An element of -inf is masked out."""
    return _for_each_row("softmax", x, device=device)


def _for_each_row(op: str, x: Any, **arguments: Any) -> Any:
    name = f"{op}_{x.dtype.name}"
    if name not in _library:
        raise TypeError(f'{op}: cannot take {x.dtype}; use x.astype("float32")')
    if not x.shape:
        raise ValueError(f"{op}: x has no axis; reshape it")
    out: Any
    if isinstance(x, mk.Array):
        out = mk.empty(x.shape, dtype=x.dtype, device=x.device)
    else:
        out = np.empty(x.shape, x.dtype)
    if x.size:
        width = x.shape[-1]
        group_size = min(_LARGEST_GROUP, -(-width // _SIMD_WIDTH) * _SIMD_WIDTH)
        _library[name](
            x=x, out=out, width=width, groups=x.size // width, group_size=group_size, **arguments
        )
    return out
