"""What `mk.elementwise` returns."""

from __future__ import annotations

import functools
import hashlib
import re
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._arrays.convert import dtype_named, host_array
from .._kernels.builds import public_errors
from .arguments import Keyed
from .calling import call, source_of_call
from .graph import Scalar, is_float, wide
from .msl import MSL_TYPES
from .signature import macros_in, read_signature
from .trace import is_number
from .traced import Traced

if TYPE_CHECKING:
    from collections.abc import Sequence

    from .._types import DeviceLike, Operand, Out, Result
    from .graph import DType


_METAL_INCLUDE = re.compile(r"^[ \t]*#[ \t]*include[ \t]*<(?:metal_\w+|simd/[\w.]+)>", re.M)


def as_operand(value: Any, op: str) -> object:
    """A list is an array here, where a fused function would be given it as it is."""
    return host_array(value, op, "x") if isinstance(value, (list, tuple, range)) else value


class UserOp(Keyed):
    def __init__(self, source: str, maker: object) -> None:
        """`maker` is the public function that a pickle names, since this class is private."""
        self._maker = maker
        with public_errors():
            self._signature = read_signature(source)
        self._source = source
        self.__name__ = self._signature.name.rpartition("::")[2]
        # A namespace of its own lets two ops, and the blocks, use the same names.
        self._namespace = "user_" + hashlib.sha256(source.encode()).hexdigest()[:12]

    def __call__(self, /, *operands: Operand, out: Out = None, device: DeviceLike = None) -> Result:
        return call(self.__name__, _applied, self._arguments(operands), {}, out, device)

    def source(self, /, *operands: Operand, device: DeviceLike = None) -> str:
        """The MSL of the kernel that this call would run. Nothing is compiled."""
        return source_of_call(self.__name__, _applied, self._arguments(operands), {}, device)

    def _arguments(self, operands: Sequence[object]) -> tuple[object, ...]:
        name, count = self.__name__, len(self._signature.parameters)
        if len(operands) != count:
            raise TypeError(f"{name}: takes {count} operands but got {len(operands)}")
        return self, *(as_operand(x, name) for x in operands)

    def _key_source(self) -> object:
        return self._source

    def __reduce__(self) -> tuple[Any, ...]:
        return self._maker, (self._source,)

    def __repr__(self) -> str:
        return f"<elementwise {self.__name__}>"

    @functools.cached_property
    def _definition(self) -> str:
        guard = self._namespace.upper()
        # Metal's own headers may be modules, which cannot be imported inside a namespace.
        lines = [f"#ifndef {guard}", f"#define {guard}", *_METAL_INCLUDE.findall(self._source)]
        lines += [f"namespace {self._namespace} {{", "using namespace metal;"]
        lines += [f'#line 1 "{self.__name__}"', _METAL_INCLUDE.sub("", self._source).rstrip(), ""]
        lines += ['#line 1 "generated"', *(f"#undef {name}" for name in macros_in(self._source))]
        return "\n".join([*lines, f"}}  // namespace {self._namespace}", "#endif"])

    def _traced(self, operands: Sequence[Any]) -> Traced:
        trace, signature = _core.current_trace(), self._signature
        given = [x if _is_real(x) else trace.array(x) for x in operands]
        bound = [
            _common_type(
                [
                    x
                    for x, declared in zip(given, signature.parameters, strict=True)
                    if declared == i
                ]
            )
            for i in range(signature.template_count)
        ]
        if signature.is_for_floats:
            bound = [_core.resolve("exp", (dtype,))[2] for dtype in bound]

        def dtype_of(declared: str | int) -> DType:
            return bound[declared] if isinstance(declared, int) else dtype_named(declared)

        def msl_of(declared: str | int) -> str:
            # As in the built-in ops, 16-bit floats are computed in float32, where that is open.
            dtype = dtype_of(declared)
            return MSL_TYPES[
                (wide(dtype) if isinstance(declared, int) and is_float(dtype) else dtype).name
            ]

        dtypes = list(map(dtype_of, signature.parameters))
        for position, declared in enumerate(signature.parameters):
            if isinstance(declared, str):
                self._check_fits(position, given[position], dtypes[position])
        arguments = [
            x if isinstance(x, Traced) else Scalar(dtype, np.array(x, dtype))
            for x, dtype in zip(given, dtypes, strict=True)
        ]
        instance = f"<{', '.join(map(msl_of, range(len(bound))))}>" if bound else ""
        casts = ", ".join(f"{msl_of(declared)}({{}})" for declared in signature.parameters)
        pattern = f"{self._namespace}::{signature.name}{instance}({casts})"
        result = dtype_of(signature.result)
        traced: Traced = trace.apply(
            self.__name__, pattern, arguments, dtypes, result, self._definition
        )
        return traced

    def _check_fits(self, position: int, operand: Any, dtype: DType) -> None:
        """A float takes any number, but an integer only what it holds whole."""
        if type(operand) is int and dtype.kind in "iu":
            return  # Converting it checks its value.
        given = _common_type([operand])
        if not is_float(dtype) and not np.can_cast(given, dtype):
            raise TypeError(
                f"{self.__name__}: operand {position + 1} is {given}, which its parameter, "
                f"{MSL_TYPES[dtype.name]}, cannot hold; convert it with astype, or use a template"
            )


def _applied(op: UserOp, *operands: object) -> Traced:
    return op._traced(operands)


def _common_type(operands: Sequence[Any]) -> DType:
    """As for a built-in op, where a Python number takes the others' type if it can."""
    typed = sorted((x.dtype if isinstance(x, Traced) else x for x in operands), key=_is_weak)
    common: Any = typed[0]
    for other in typed:
        common = _core.resolve("maximum", (common, other))[2]
    result: DType = common
    return result


def _is_real(operand: object) -> bool:
    return is_number(operand) and operand is not None and not isinstance(operand, complex)


def _is_weak(operand: object) -> bool:
    return type(operand) in (bool, int, float)
