"""Chooses the NVIDIA architectures to build for."""

import ctypes
import re
from collections.abc import Collection
from dataclasses import dataclass

from .errors import ToolchainError

#: Built where no GPU is found. With its PTX, it runs on every GPU from Ampere on.
COMMON_ARCHITECTURE = 80

_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76  # CUdevice_attribute


@dataclass(frozen=True)
class CudaTargets:
    cubins: tuple[int, ...] = ()
    ptx: int | None = None


def parse_architectures(text: str) -> tuple[int, ...]:
    """Reads a list such as "75;80;90"."""
    words = [word for word in re.split(r"[;,\s]+", text) if word]
    if not words or not all(re.fullmatch("[0-9]+", word) for word in words):
        raise ToolchainError(
            f"METAL_KERNELS_CUDA_ARCHITECTURES is '{text}'; give numbers such as '80;90', "
            "or 'none', or leave it empty to build for this machine's GPU"
        )
    return tuple(sorted({int(word) for word in words}))


def targets_for_list(requested: Collection[int], supported: Collection[int]) -> CudaTargets:
    if unknown := sorted(set(requested) - set(supported)):
        raise ToolchainError(
            f"METAL_KERNELS_CUDA_ARCHITECTURES names {unknown[0]}, which this NVRTC cannot build; "
            f"choose from {', '.join(map(str, sorted(supported)))}"
        )
    return CudaTargets(tuple(sorted(requested)), ptx=max(requested))


def targets_for_gpus(gpus: Collection[int], supported: Collection[int]) -> CudaTargets:
    """A GPU that NVRTC does not know gets older PTX. One older than all it knows gets nothing."""
    if not gpus:
        return CudaTargets((COMMON_ARCHITECTURE,), ptx=COMMON_ARCHITECTURE)
    unknown = [gpu for gpu in gpus if gpu not in supported and gpu > min(supported)]
    ptx = max(known for known in supported if known < min(unknown)) if unknown else None
    return CudaTargets(tuple(sorted(set(gpus) & set(supported))), ptx)


def installed_gpus(driver_library: str = "libcuda.so.1") -> set[int]:
    """The architectures of this machine's GPUs; empty if there is no working driver."""
    try:
        driver = ctypes.CDLL(driver_library)
    except OSError:
        return set()
    count = ctypes.c_int()
    if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)):
        return set()
    gpus = set()
    for ordinal in range(count.value):
        device, major, minor = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
        failed = (
            driver.cuDeviceGet(ctypes.byref(device), ordinal)
            or driver.cuDeviceGetAttribute(ctypes.byref(major), _CAPABILITY_MAJOR, device)
            or driver.cuDeviceGetAttribute(ctypes.byref(minor), _CAPABILITY_MINOR, device)
        )
        if not failed:
            gpus.add(10 * major.value + minor.value)
    return gpus
