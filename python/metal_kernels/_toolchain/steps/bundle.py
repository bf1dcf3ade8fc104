"""Writes the MkBundle that ties the other steps' outputs together."""

import argparse
import json
from pathlib import Path

from ..bundle_source import Bundle, Unit, bundle_source
from .common import (
    CudaSetup,
    MetalSetup,
    add_option_arguments,
    options_from,
    read_text,
    write_text,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_option_arguments(parser)
    parser.add_argument("--name", required=True)
    parser.add_argument("--cuda-setup", type=Path, required=True)
    parser.add_argument("--metal-setup", type=Path, required=True)
    parser.add_argument("--metal-namespace", help="given if the shaders were flattened for Metal")
    parser.add_argument("--avx2", action="store_true")
    parser.add_argument(
        "--unit", nargs=3, action="append", required=True, metavar=("SHADER", "STEM", "SYMBOL")
    )


def run(arguments: argparse.Namespace) -> list[Path]:
    cuda, metal = CudaSetup.load(arguments.cuda_setup), MetalSetup.load(arguments.metal_setup)
    units = [
        Unit(
            name=Path(shader).name,
            kernel_names=json.loads(read_text(Path(f"{stem}.kernels.json"))),
            source=Path(f"{stem}.metal").read_bytes() if arguments.metal_namespace else None,
            kernels_symbol=f"{symbol}_cpu",
            avx2_symbol=f"{symbol}_avx2" if arguments.avx2 else None,
            cuda_symbol=None if cuda.why_not else f"{symbol}_cuda",
        )
        for shader, stem, symbol in arguments.unit
    ]
    bundle = Bundle(
        name=arguments.name,
        options=options_from(arguments),
        units=units,
        metallib_namespace=None if metal.why_not else arguments.metal_namespace,
        why_no_metallib=metal.why_not,
        cuda_version=cuda.version,
        cuda_image_count=len(cuda.cubins) + (cuda.ptx is not None),
        why_no_cuda_image=cuda.why_not,
    )
    write_text(arguments.output, bundle_source(bundle))
    return []
