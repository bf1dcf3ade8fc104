"""Metal kernels on NumPy arrays, run on Apple GPUs, NVIDIA GPUs and the CPU."""

from ._array import Array
from ._capture import capture
from ._check import Diagnostic, check
from ._core import Device
from ._creation import asarray, empty, from_dlpack, zeros
from ._devices import default_device, devices, empty_cache, set_num_threads, synchronize
from ._elementwise import (
    add,
    divide,
    equal,
    greater,
    greater_equal,
    less,
    less_equal,
    maximum,
    minimum,
    multiply,
    negative,
    not_equal,
    relu,
    subtract,
)
from ._errors import CompileError, DeviceError, Error, LibraryError, SanitizerError
from ._inspect import LibraryInfo, inspect
from ._kernel import Kernel, threadgroup_memory
from ._library import Library, compile, load
from ._products import dot, matmul
from ._reductions import (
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
from ._warmup import warmup

__version__ = "0.1.0"

__all__ = [
    "Array",
    "CompileError",
    "Device",
    "DeviceError",
    "Diagnostic",
    "Error",
    "Kernel",
    "Library",
    "LibraryError",
    "LibraryInfo",
    "SanitizerError",
    "add",
    "all",
    "any",
    "argmax",
    "argmin",
    "asarray",
    "capture",
    "check",
    "compile",
    "count_nonzero",
    "cumprod",
    "cumsum",
    "default_device",
    "devices",
    "divide",
    "dot",
    "empty",
    "empty_cache",
    "equal",
    "from_dlpack",
    "greater",
    "greater_equal",
    "inspect",
    "less",
    "less_equal",
    "load",
    "matmul",
    "max",
    "maximum",
    "mean",
    "min",
    "minimum",
    "multiply",
    "negative",
    "not_equal",
    "prod",
    "relu",
    "set_num_threads",
    "subtract",
    "sum",
    "synchronize",
    "threadgroup_memory",
    "warmup",
    "zeros",
]
