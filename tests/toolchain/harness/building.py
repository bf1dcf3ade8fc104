"""From MSL text to a program, and from that to tables and PTX. All of a file is built in one go."""

import functools
import sys

from _toolchain.formats.cache import LoadableFile
from _toolchain.options import Options
from _toolchain.program import Program
from _toolchain.source.linking import gather
from _toolchain.targets.assembler import find_assembler
from _toolchain.targets.cpu import Cpu
from _toolchain.targets.cuda import Cuda
from _toolchain.targets.front_end import ClangTarget
from _toolchain.targets.unit import Unit

from . import abi

PRELUDE = '#include <metal_stdlib>\nusing namespace metal;\n#line 1 "shader.metal"\n'


@functools.cache
def program_of(source: str, **options) -> Program:
    return Program.from_source(PRELUDE + source, **options)


@functools.cache
def unit_of(source: str, target: ClangTarget, **options) -> Unit:
    """The options are the fields of `Options`."""
    settings = Options(**options)
    return target.compile(gather(PRELUDE + source, (), settings)[0], settings)


def kernels_in(code: bytes) -> dict[str, abi.Kernel]:
    """The table of a shared object, as the runtime reads it."""
    file = LoadableFile(code)
    return abi.load_kernels(file.path)


@functools.cache
def signatures_of(source: str, **options) -> dict[str, abi.Kernel]:
    unit = unit_of(source, Cpu(), **options)
    return kernels_in(Cpu().signatures_image(unit, unit.kernels).data)


@functools.cache
def ptx_of(source: str, architecture: int = 80, **options) -> bytes:
    target = Cuda(architecture)
    return target.ptx(unit_of(source, target, **options))


def assert_builds_for_cuda(source: str, **options) -> None:
    """For machines with no GPU to run the kernels on."""
    ptx = ptx_of(source, **options)
    kernels = unit_of(source, Cuda(80), **options).kernels
    assert ptx.count(b".entry ") == sum(not kernel.unsupported for kernel in kernels) > 0
    if sys.platform == "linux":  # Nothing else has NVIDIA's assembler.
        assert find_assembler().cubin(ptx, 90).startswith(b"\x7fELF")
