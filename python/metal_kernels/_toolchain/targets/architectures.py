"""Chooses the NVIDIA architectures to build for."""

import ctypes
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import pairwise

from ..errors import ToolchainError

#: Built where no GPU is found. With its PTX, it runs on every GPU from Ampere on.
COMMON_ARCHITECTURE = 80

#: Has matrix instructions that no other has, so that its code must be a cubin.
HOPPER = 90

# The library has nothing else that needs more than the last of these.
_PTX_ARCHITECTURES = (50, 60, 70, 75, 80)
_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76  # CUdevice_attribute


@dataclass(frozen=True)
class CudaTargets:
    cubins: tuple[int, ...] = ()
    ptxs: tuple[int, ...] = ()


def parse_architectures(text: str) -> tuple[int, ...]:
    """Reads a list such as "75;80;90"."""
    words = [word for word in re.split(r"[;,\s]+", text) if word]
    if not words or not all(re.fullmatch("[0-9]+", word) for word in words):
        raise ToolchainError(
            f"METAL_KERNELS_CUDA_ARCHITECTURES is '{text}'; give numbers such as '80;90', "
            "or 'none', or leave it empty to build for this machine's GPU"
        )
    return tuple(sorted({int(word) for word in words}))


def ptx_architecture(gpu: int) -> int:
    """That of the PTX from which this GPU's code is made."""
    if gpu < _PTX_ARCHITECTURES[0]:
        raise ToolchainError(
            f"sm_{gpu} is older than sm_{_PTX_ARCHITECTURES[0]}, the oldest that kernels can be "
            "built for; use a later GPU, or the CPU"
        )
    return max(known for known in _PTX_ARCHITECTURES if known <= gpu)


def targets_for_list(
    requested: Collection[int], knows: Callable[[int], bool] | None
) -> CudaTargets:
    """`knows` tells whether the assembler, if there is one, can build for a GPU."""
    if knows is None:
        return CudaTargets((), tuple(sorted(set(map(ptx_architecture, requested)))))
    if unknown := [gpu for gpu in sorted(requested) if not knows(gpu)]:
        raise ToolchainError(
            f"METAL_KERNELS_CUDA_ARCHITECTURES names {unknown[0]}, which this assembler cannot "
            "build; choose from numbers such as 75, 80, 90, 100 and 120"
        )
    cubins = tuple(sorted(requested))
    # A cubin runs only on later GPUs of its own major version. The PTX serves all the others.
    ends = ((older // 10 * 10 + 10, newer) for older, newer in pairwise(cubins))
    first_gap = next((end for end, newer in ends if end < newer), cubins[-1])
    return CudaTargets(cubins, (ptx_architecture(first_gap),))


def targets_for_gpus(gpus: Collection[int], knows: Callable[[int], bool] | None) -> CudaTargets:
    """A GPU that the assembler does not know gets PTX. One that is too old gets nothing."""
    if not gpus:
        return targets_for_list([COMMON_ARCHITECTURE], knows)
    usable = sorted(gpu for gpu in gpus if gpu >= _PTX_ARCHITECTURES[0])
    cubins = tuple(filter(knows, usable)) if knows else ()
    ptxs = {ptx_architecture(gpu) for gpu in usable if gpu not in cubins}
    return CudaTargets(cubins, tuple(sorted(ptxs)))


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
