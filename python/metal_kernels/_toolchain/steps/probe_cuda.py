"""Finds NVIDIA's assembler and chooses the architectures, when CMake configures."""

import argparse
from pathlib import Path

from ..formats.images import PTX_CUDA_VERSION
from ..targets.architectures import (
    installed_gpus,
    parse_architectures,
    targets_for_gpus,
    targets_for_list,
)
from ..targets.assembler import find_assembler
from ..targets.nvidia import MINIMUM_DRIVER
from ..targets.nvrtc import find_nvrtc
from .common import CudaSetup, report_probe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--architectures", default="")
    parser.add_argument("--disabled", default="", metavar="REASON")
    parser.add_argument("--with-microkernels", action="store_true")


def run(arguments: argparse.Namespace) -> list[Path]:
    disabled, architectures = arguments.disabled, arguments.architectures.strip()
    if not disabled and architectures.lower() == "none":
        disabled = "METAL_KERNELS_CUDA_ARCHITECTURES was 'none'. Build again without that."
    setup = CudaSetup(why_not=disabled) if disabled else _probe(architectures)
    if not setup.why_not and arguments.with_microkernels and find_nvrtc() is None:
        setup = CudaSetup(
            why_not="NVRTC, which a CUDA microkernel needs, was not found. "
            "Add nvidia-cuda-nvrtc to the build's requirements, and build again."
        )
    warn = bool(setup.why_not) and not disabled
    report_probe(arguments.output, setup, _describe(setup), warn)
    return []


def _probe(architectures: str) -> CudaSetup:
    assembler = find_assembler()
    knows = assembler.knows if assembler else None
    if architectures:
        gpus = parse_architectures(architectures)
        targets = targets_for_list(gpus, knows)
    else:
        gpus = tuple(sorted(installed_gpus()))
        targets = targets_for_gpus(gpus, knows)
    if not targets.cubins and not targets.ptxs:
        return CudaSetup(
            why_not="The GPU was too old to build for. "
            "Set METAL_KERNELS_CUDA_ARCHITECTURES to build for others."
        )
    if assembler is None or not targets.cubins:
        return CudaSetup("", "", PTX_CUDA_VERSION, (), targets.ptxs, gpus)
    return CudaSetup("", assembler.file, assembler.version, targets.cubins, targets.ptxs, gpus)


def _describe(setup: CudaSetup) -> str:
    if setup.why_not:
        return f"no CUDA kernels. {setup.why_not}"
    images = [f"sm_{architecture}" for architecture in setup.cubins]
    images += [f"PTX for {architecture} and later" for architecture in setup.ptxs]
    driver = MINIMUM_DRIVER[setup.version // 1000]
    maker = (
        f"by {setup.assembler}"
        if setup.assembler
        else "which the driver compiles at first use; for cubins, add nvidia-cuda-nvcc to the "
        "build's requirements"
    )
    return f"CUDA kernels: {', '.join(images)} (driver {driver} or later), {maker}"
