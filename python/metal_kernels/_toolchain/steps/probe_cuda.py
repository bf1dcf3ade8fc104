"""Finds NVRTC and chooses the architectures, when CMake configures."""

import argparse
from pathlib import Path

from ..cuda_targets import installed_gpus, parse_architectures, targets_for_gpus, targets_for_list
from ..nvrtc import MINIMUM_DRIVER, find_nvrtc
from .common import CudaSetup, report_probe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--architectures", default="")
    parser.add_argument("--disabled", default="", metavar="REASON")


def run(arguments: argparse.Namespace) -> list[Path]:
    disabled, architectures = arguments.disabled, arguments.architectures.strip()
    if not disabled and architectures.lower() == "none":
        disabled = "METAL_KERNELS_CUDA_ARCHITECTURES was 'none'. Build again without that."
    setup = CudaSetup(why_not=disabled) if disabled else _probe(architectures)
    warn = bool(setup.why_not) and not disabled
    report_probe(arguments.output, setup, _describe(setup), warn)
    return []


def _probe(architectures: str) -> CudaSetup:
    requested = parse_architectures(architectures) if architectures else ()
    nvrtc = find_nvrtc()
    if nvrtc is None:
        return CudaSetup(
            why_not="NVRTC was not found. Run 'pip install nvidia-cuda-nvrtc' and build again."
        )
    major, minor = nvrtc.version
    if requested:
        targets = targets_for_list(requested, nvrtc.architectures)
    else:
        targets = targets_for_gpus(installed_gpus(), nvrtc.architectures)
    if not targets.cubins and not targets.ptx:
        return CudaSetup(
            why_not=f"The GPU was older than sm_{min(nvrtc.architectures)}, the oldest that NVRTC "
            f"{major}.{minor} supports. Set METAL_KERNELS_CUDA_ARCHITECTURES to build for others."
        )
    return CudaSetup("", nvrtc.library, 1000 * major + 10 * minor, targets.cubins, targets.ptx)


def _describe(setup: CudaSetup) -> str:
    if setup.why_not:
        return f"no CUDA kernels. {setup.why_not}"
    images = [f"sm_{architecture}" for architecture in setup.cubins]
    if setup.ptx:
        images.append(f"PTX for {setup.ptx} and later")
    driver = MINIMUM_DRIVER[setup.version // 1000]
    return f"CUDA kernels: {', '.join(images)} (driver {driver} or later), by {setup.nvrtc}"
