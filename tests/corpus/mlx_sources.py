"""Shaders that include MLX's headers and instantiate kernels under the names in mlx.metallib."""

import functools
import os
from pathlib import Path

import metal_kernels as mk

_TYPES = {"float32": "float", "float16": "half", "bfloat16": "bfloat16_t", "int32": "int32_t"}
FLOATS = ("float32", "float16", "bfloat16")
UNARY = ("Abs", "ArcTan", "Cos", "Exp", "Expm1", "Floor", "Log1p", "Round", "Rsqrt", "Sigmoid")
BINARY = ("Add", "Maximum", "Multiply", "Power", "Remainder", "Subtract")
GEMV = "gemv_float32_bm4_bn1_sm1_sn32_tm4_tn4_nc0_axpby0"
GEMV_T = "gemv_t_float32_bm1_bn2_sm8_sn4_tm4_tn4_nc0_axpby0"


def gemm_name(layout: str, dtype: str) -> str:
    return f"steel_gemm_fused_{layout}_{dtype}_{dtype}_bm32_bn32_bk16_wm2_wn2"


# For each family, its headers, and each kernel's name and template.
FAMILIES: dict[str, tuple[str, dict[str, str]]] = {
    "unary": (
        "unary_ops.h unary.h",
        {
            f"v_{op}{name}{name}": f"unary_v<{_TYPES[name]}, {_TYPES[name]}, {op}, 1>"
            for op in UNARY
            for name in FLOATS
        }
        | {"gn1_Absint32int32": "unary_g<int32_t, int32_t, Abs, 1, int>"},
    ),
    "binary": (
        "binary_ops.h binary.h",
        {
            f"vv_{op}{name}": f"binary_vv<{kind}, {kind}, {op}, 1>"
            for op in BINARY
            for name, kind in _TYPES.items()
        }
        | {
            "vv_Lessfloat16": "binary_vv<half, bool, Less, 1>",
            "g2_Multiplyfloat32": "binary_g_nd2<float, float, Multiply, int>",
        },
    ),
    "softmax": (
        "softmax.h",
        {
            "block_softmax_float32": "softmax_single_row<float>",
            "looped_softmax_float32": "softmax_looped<float>",
            "block_softmax_precise_float16": "softmax_single_row<half, float>",
            "looped_softmax_precise_bfloat16": "softmax_looped<bfloat16_t, float>",
        },
    ),
    "logsumexp": (
        "logsumexp.h",
        {
            "block_logsumexp_float32": "logsumexp<float>",
            "looped_logsumexp_float32": "logsumexp_looped<float>",
        },
    ),
    "reduce": (
        "atomic.h reduction/ops.h reduce.h",
        {
            f"{kernel}_{op.lower()}{name}": f"{kernel}<{kind}, {kind}, {op}<{kind}>>"
            for kernel in ("all_reduce", "row_reduce_simple")
            for op in ("Sum", "Max")
            for name, kind in (("float32", "float"), ("int32", "int32_t"))
        },
    ),
    "scan": (
        "scan.h",
        {
            f"{prefix}_scan_inclusive_{op.lower()}_{name}_{name}": (
                f"{kernel}<{kind}, {kind}, Cum{op}<{kind}>, 4, true, false>"
            )
            for prefix, kernel in (("contig", "contiguous_scan"), ("strided", "strided_scan"))
            for op in ("Sum", "Max")
            for name, kind in (("float32", "float"), ("int32", "int32_t"))
        },
    ),
    "sort": (
        "sort.h",
        {
            "c_block_sort_float32_float32_bn128_tn4": "block_sort<float, float, false, 128, 4>",
            "carg_block_sort_int32_uint32_bn128_tn4": "block_sort<int, uint, true, 128, 4>",
        },
    ),
    "gemv": (
        "gemv.h",
        {
            GEMV: "gemv<float, 4, 1, 1, 32, 4, 4, false, false>",
            GEMV_T: "gemv_t<float, 1, 2, 8, 4, 4, 4, false, false>",
        },
    ),
    "gemm": (
        "steel/gemm/gemm.h steel/gemm/kernels/steel_gemm_fused.h",
        {
            gemm_name(layout, name): (
                f"gemm<{_TYPES[name]}, 32, 32, 16, 2, 2, false, {str(layout == 'nt').lower()}>"
            )
            for layout, name in (("nn", "float32"), ("nt", "float16"), ("nn", "bfloat16"))
        },
    ),
    "attention": ("sdpa_vector.h", {"sdpa_vector_float_64_64": "sdpa_vector<float, 64, 64>"}),
}


def wheel() -> Path:
    folder = os.environ.get("MLX_METAL_DIR")
    assert folder, "MLX_METAL_DIR must name an unpacked mlx-metal wheel; run `make check-corpus`"
    return Path(folder, "mlx")


def source(family: str) -> str:
    headers, kernels = FAMILIES[family]
    lines = [
        f'#include "mlx/backend/metal/kernels/{name}"' for name in ["utils.h", *headers.split()]
    ]
    lines += [
        f'template [[host_name("{name}")]] [[kernel]] decltype({instance}) {instance};'
        for name, instance in kernels.items()
    ]
    return "\n".join(["#include <metal_stdlib>", "using namespace metal;", *lines, ""])


@functools.cache
def library(family: str) -> mk.Library:
    return mk.compile(source(family), include_dirs=[wheel() / "include"])
