"""A shader's kernels, callable on NumPy arrays."""

import functools
import shutil

import numpy as np
import pytest
from _toolchain.translate import Translation

from . import abi, cpu, cuda
from .building import build_for_cpu, build_for_cuda, run_compiler

TARGETS = ("cpu", pytest.param("cuda", marks=pytest.mark.gpu))


@functools.cache
def _kernels(translation: Translation, flag: str) -> dict[str, abi.Kernel]:
    return abi.load_kernels(build_for_cpu(translation, flag))


class Shader:
    def __init__(self, translation: Translation, target: str, optimization: str = "-O1") -> None:
        if target == "cuda":
            self._launch = functools.partial(cuda.launch, cuda.load(translation))
            self.kernels = _kernels(translation, "-DMK_SIGNATURES_ONLY")
        else:
            self._launch = cpu.launch
            self.kernels = _kernels(translation, optimization)

    def run(self, name: str, *arguments, threads=1, group_size=None) -> None:
        """Arrays are updated in place. An int asks for that many bytes of threadgroup memory."""
        sizes = [
            (*np.atleast_1d(size).tolist(), 1, 1)[:3] for size in (threads, group_size or threads)
        ]
        self._launch(self.kernels[name], list(arguments), *sizes)

    def map(self, name: str, dtype, *inputs: np.ndarray, group_size: int = 1) -> np.ndarray:
        """Runs a thread for each element. The kernel takes the inputs, then the output."""
        output = np.zeros(len(inputs[0]), dtype)
        arrays = map(np.ascontiguousarray, inputs)
        self.run(name, *arrays, output, threads=len(output), group_size=group_size)
        return output


def assert_other_compilers_accept(translation: Translation) -> None:
    """Covers NVRTC, and clang if it is installed, where the kernels themselves cannot be run."""
    if clang := shutil.which("clang++"):
        result = run_compiler(translation.cpu, "-fsyntax-only", compiler=(clang,))
        assert result.returncode == 0, result.stderr
    _, ptx = build_for_cuda(translation)
    assert ptx.data.count(b".entry ") == len(translation.kernel_names)


def map_kernel(name: str, result: str, expression: str, *inputs: str) -> str:
    """A kernel for `Shader.map`. The expression sees the inputs as x, y and z, at index i."""
    named = list(zip(inputs, "xyz", strict=False))
    parameters = "".join(f"device const {kind}* {letter}s, " for kind, letter in named)
    loads = "".join(f"{kind} {letter} = {letter}s[i]; " for kind, letter in named)
    return (
        f"kernel void {name}({parameters}device {result}* out, uint i [[thread_position_in_grid]])"
        f" {{ {loads}out[i] = {expression}; }}\n"
    )
