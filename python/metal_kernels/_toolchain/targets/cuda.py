"""Builds kernels for NVIDIA GPUs, with no GPU and no CUDA toolkit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .. import limits
from ..bounded import run_tool, scratch_folder
from ..ir.copies import widen_copies
from ..ir.guards import guard_arithmetic
from ..ir.module import Module
from ..ir.privates import make_private
from ..ir.spaces import place_variables
from ..ir.warps import PIN, keep_lanes_together
from ..ir.workspaces import describe_workspaces
from ..source.sources import Sources
from ..tools import find_clang
from .architectures import HOPPER, ptx_architecture
from .cuda_microkernels import compile_ptx, joined_ptx
from .errata import mended
from .front_end import ClangTarget
from .microkernels import NativeSource
from .signatures import Signature
from .stack import Stack
from .unit import Unit

_CONSTANTS = "mk_function_constants"  # MK_CUDA_CONSTANTS_SYMBOL
_WARPGROUP = 128  # Threads.
_SPACES = {"shared": 3, "constant": 4}
_FRAME = re.compile(r"^[.\w ]*\.(?:entry|func)[^\n]*?([\w$]+)\([^{]*\{[^;]*depot\d+\[(\d+)\]", re.M)
_BY_VALUE = re.compile(r"\bbyval\(")


@dataclass(frozen=True)
class Cuda(ClangTarget):
    device = "cuda"

    architecture: int  # 90 for sm_90.
    has_warpgroups: bool = False  # For sm_90a, whose PTX no other GPU loads.

    @property
    def flags(self) -> tuple[str, ...]:
        level = HOPPER if self.has_warpgroups else ptx_architecture(self.architecture)
        number = f"-DMK_CUDA_ARCHITECTURE={level}"
        # No call may be copied into a branch, since it may be a SIMD call.
        convergent = ("-Xclang", "-fconvergent-functions")
        # In its SYCL mode clang crashes unless it is told of some host.
        host = ("-Xclang", "-aux-triple", "-Xclang", "x86_64-unknown-linux-gnu")
        return (*self._machine_flags, number, *convergent, *host)

    @property
    def _machine_flags(self) -> tuple[str, ...]:
        # The oldest version that will do, so that old drivers load it.
        gpu, version = (
            ("90a", 80) if self.has_warpgroups else (ptx_architecture(self.architecture), 78)
        )
        return (
            *("--target=nvptx64-nvidia-cuda", f"-march=sm_{gpu}"),
            *("-Xclang", "-target-feature", "-Xclang", f"+ptx{version}"),
            *("--cuda-path=/dev/null", "-nogpulib"),  # The same text whatever toolkit is here.
        )

    @staticmethod
    def serving(gpu: int, sources: Sources) -> "Cuda":
        """GPUs share a target, unless a microkernel may tell them apart."""
        return Cuda(gpu if sources.has_microkernels("cuda") else ptx_architecture(gpu))

    @staticmethod
    def with_warpgroups(gpu: int, unit: Unit, kernel: str | None = None) -> "Cuda | None":
        """A target from which to make this GPU's cubin instead, if that would be any better."""
        is_wide = any(item.scope_threads >= _WARPGROUP for item in unit.chosen(kernel))
        return Cuda(gpu, True) if gpu == HOPPER and is_wide and not unit.microkernels else None

    def compile_microkernels(self, source: NativeSource) -> bytes:
        return compile_ptx(source, self.architecture)

    def ptx(self, unit: Unit, kernel: str | None = None) -> bytes:
        """With one kernel or with all."""
        kernels = [item for item in unit.chosen(kernel) if item.symbol]
        module = _lower(unit, kernels)
        # A call costs a GPU far more than the code that inlining adds.
        flags = [*self._machine_flags, "-w", "-O3", "-mllvm", "-inline-threshold=100000", "-S"]
        # Sharing the last store of two branches breaks up a vector's store in one of them.
        flags += ["-mllvm", "-sink-common-insts=0"]
        with scratch_folder() as folder:
            (folder / "kernels.ll").write_text(module.render(), "latin-1")
            run_tool([*find_clang(), *flags, "kernels.ll", "-o", "kernels.ptx"], folder)
            text = (folder / "kernels.ptx").read_text("latin-1")
        stack = Stack(module, {name: int(size) for name, size in _FRAME.findall(text)})
        for item in kernels:
            stack.check(item, limits.CUDA_STACK_BYTES, "on CUDA")
        text = mended(text)
        if unit.microkernels:
            text = joined_ptx(text, unit.microkernels)
        return text.encode("latin-1")


def _lower(unit: Unit, kernels: Sequence[Signature]) -> Module:
    roots = [kernel.symbol for kernel in kernels]
    # A parameter's condition may be all that reads a constant, and the host fills the block anyway.
    block = [_CONSTANTS] if unit.constant_names else []
    module = unit.module.part([*roots, *block], [PIN])
    guard_arithmetic(module)
    widen_copies(module)
    keep_lanes_together(module)
    make_private(module, roots)
    place_variables(module, _SPACES)
    describe_workspaces(module, roots)
    for kernel in kernels:
        head, body = module.symbols[kernel.symbol].text.split("\n", 1)
        module.put(f"{_annotated(head, kernel)}\n{body}")
    return module


def _annotated(head: str, kernel: Signature) -> str:
    # Otherwise a struct is copied to local memory before a kernel indexes into it.
    head = _BY_VALUE.sub('"nvvm.grid_constant" byval(', head)
    if not kernel.max_group_size:
        return head
    # As in Metal, the limit frees registers. Without the 1, NVIDIA's assembler would save them by
    # putting off loads.
    return (
        f'{head.removesuffix("{")}"nvvm.maxntid"="{kernel.max_group_size}" "nvvm.minctasm"="1" {{'
    )
