"""Metal kernels on NumPy arrays, run on Apple GPUs, NVIDIA GPUs and the CPU.

PYTEST_DONT_REWRITE, or pytest warns whoever imports this first, because we ship a plug-in.
"""

from typing import TYPE_CHECKING

from . import _fork as _fork
from . import _helpers as _helpers
from . import _moved as _moved
from ._arrays.array import Array
from ._arrays.convert import dtype_named as _dtype_named
from ._arrays.creation import asarray, empty, from_dlpack, zeros
from ._arrays.methods import API_VERSION as _API_VERSION
from ._core import Device
from ._devices import default_device, devices, empty_cache, set_num_threads, synchronize
from ._errors import (
    CompileError,
    DeviceError,
    Error,
    KernelAssertionError,
    LibraryError,
    SanitizerError,
)
from ._fuse import elementwise, fuse, reduce, scan
from ._kernels.kernel import Kernel, threadgroup_memory
from ._kernels.library import Library, compile, load
from ._kernels.textures import Sampler, Texture
from ._ops.contractions import tensordot, vecdot
from ._ops.creation import (
    empty_like,
    eye,
    full,
    full_like,
    meshgrid,
    ones,
    ones_like,
    tril,
    triu,
    zeros_like,
)
from ._ops.data_types import astype, can_cast, finfo, iinfo, isdtype, result_type
from ._ops.elementwise import FUNCTIONS as _ELEMENTWISE
from ._ops.indexing import bincount, index_add, nonzero, repeat, take, take_along_axis
from ._ops.joining import concat, concatenate, roll, stack, tile
from ._ops.namespace import __array_namespace_info__ as __array_namespace_info__
from ._ops.namespace import bool as bool  # Not in __all__, since a type of ours cannot be called.
from ._ops.namespace import (
    complex64,
    complex128,
    e,
    float16,
    float32,
    float64,
    inf,
    int8,
    int16,
    int32,
    int64,
    nan,
    newaxis,
    pi,
    uint8,
    uint16,
    uint32,
    uint64,
)
from ._ops.norms import layer_norm, log_softmax, logsumexp, rms_norm, softmax, std, var
from ._ops.products import dot, matmul
from ._ops.ranges import arange, linspace
from ._ops.reductions import (
    all,
    any,
    argmax,
    argmin,
    count_nonzero,
    cumprod,
    cumsum,
    max,
    mean,
    min,
    prod,
    sum,
)
from ._ops.running import cumulative_prod, cumulative_sum, diff
from ._ops.shapes import (
    broadcast_arrays,
    broadcast_shapes,
    broadcast_to,
    expand_dims,
    flip,
    matrix_transpose,
    moveaxis,
    permute_dims,
    ravel,
    reshape,
    squeeze,
    swapaxes,
    transpose,
    unstack,
)
from ._ops.sorting import (
    argsort,
    isin,
    searchsorted,
    sort,
    topk,
    unique_all,
    unique_counts,
    unique_inverse,
    unique_values,
)

__version__ = "0.2.0"
__array_api_version__ = _API_VERSION

__all__ = [
    "Array",
    "CompileError",
    "Device",
    "DeviceError",
    "Diagnostic",
    "Error",
    "Kernel",
    "KernelAssertionError",
    "Library",
    "LibraryError",
    "LibraryInfo",
    "Sampler",
    "SanitizerError",
    "Texture",
    "all",
    "any",
    "arange",
    "argmax",
    "argmin",
    "argsort",
    "asarray",
    "astype",
    "autotune",
    "bincount",
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "can_cast",
    "capture",
    "check",
    "compile",
    "complex64",
    "complex128",
    "concat",
    "concatenate",
    "count_nonzero",
    "cumprod",
    "cumsum",
    "cumulative_prod",
    "cumulative_sum",
    "default_device",
    "devices",
    "diff",
    "dot",
    "e",
    "elementwise",
    "empty",
    "empty_cache",
    "empty_like",
    "expand_dims",
    "eye",
    "finfo",
    "flip",
    "float16",
    "float32",
    "float64",
    "from_dlpack",
    "full",
    "full_like",
    "fuse",
    "iinfo",
    "index_add",
    "inf",
    "inspect",
    "int8",
    "int16",
    "int32",
    "int64",
    "isdtype",
    "isin",
    "layer_norm",
    "linspace",
    "load",
    "log_softmax",
    "logsumexp",
    "matmul",
    "matrix_transpose",
    "max",
    "mean",
    "meshgrid",
    "min",
    "moveaxis",
    "nan",
    "newaxis",
    "nonzero",
    "ones",
    "ones_like",
    "permute_dims",
    "pi",
    "prod",
    "ravel",
    "reduce",
    "repeat",
    "reshape",
    "result_type",
    "rms_norm",
    "roll",
    "scan",
    "searchsorted",
    "set_num_threads",
    "softmax",
    "sort",
    "squeeze",
    "stack",
    "std",
    "sum",
    "swapaxes",
    "synchronize",
    "take",
    "take_along_axis",
    "tensordot",
    "threadgroup_memory",
    "tile",
    "timeit",
    "topk",
    "transpose",
    "tril",
    "triu",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
    "unstack",
    "var",
    "vecdot",
    "warmup",
    "zeros",
    "zeros_like",
]

# The elementwise functions are made from the rows of metal/ops/table.h.
globals().update(_ELEMENTWISE)
# A program that imports * must keep Python's own.
__all__ += sorted(_ELEMENTWISE.keys() - {"abs", "pow", "round"})

_ON_DEMAND = ("compat", "random", "torch")
_HOMES_ON_DEMAND = {
    "Diagnostic": "._debug.check",
    "LibraryInfo": "._kernels.inspect",
    "autotune": "._tuning.tuner",
    "capture": "._debug.capture",
    "check": "._debug.check",
    "inspect": "._kernels.inspect",
    "timeit": "._tuning.timing",
    "warmup": "._ops.warmup",
}

if TYPE_CHECKING:
    from . import compat as compat
    from . import random as random
    from . import torch as torch
    from ._debug.capture import capture
    from ._debug.check import Diagnostic, check
    from ._kernels.inspect import LibraryInfo, inspect
    from ._ops.elementwise import Elementwise
    from ._ops.warmup import warmup
    from ._tuning.timing import timeit
    from ._tuning.tuner import autotune

    bfloat16 = float16

    def __getattr__(name: str) -> Elementwise: ...

else:

    def __getattr__(name: str) -> object:
        """What is slow to import, or may be missing."""
        import importlib

        if name in _ON_DEMAND:
            return importlib.import_module(f".{name}", __name__)
        if name in _HOMES_ON_DEMAND:
            home = importlib.import_module(_HOMES_ON_DEMAND[name], __name__)
            return globals().setdefault(name, getattr(home, name))
        if name == "bfloat16":
            try:
                return _dtype_named(name)
            except TypeError as error:
                raise AttributeError(str(error)) from None
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES_ON_DEMAND})
