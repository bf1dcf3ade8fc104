"""Builds one shader's images for NVIDIA GPUs, and writes them as C++."""

import argparse
import functools
from pathlib import Path

from ..formats.bundle_source import CudaImage, cuda_images_source
from ..targets.architectures import ptx_architecture
from ..targets.assembler import open_assembler
from ..targets.cuda import Cuda
from ..targets.cuda_microkernels import target_of
from .common import CudaSetup, add_shader_arguments, write_text
from .shader import Shader


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shader_arguments(parser)
    parser.add_argument("--setup", type=Path, required=True)
    parser.add_argument("--symbol", required=True)


def run(arguments: argparse.Namespace) -> list[Path]:
    setup, shader = CudaSetup.load(arguments.setup), Shader.read(arguments)

    unit_for = functools.cache(shader.compile)

    @functools.cache
    def build(target: Cuda) -> bytes:
        return target.ptx(unit_for(target))

    def ptx_for(gpu: int) -> bytes:
        return build(Cuda.serving(gpu, shader.sources))

    def cubin_for(gpu: int) -> bytes:
        usual = Cuda.serving(gpu, shader.sources)
        target = Cuda.with_warpgroups(gpu, unit_for(usual)) or usual
        return open_assembler(setup.assembler).cubin(build(target), gpu)

    images = [CudaImage(gpu, False, cubin_for(gpu)) for gpu in setup.cubins]
    ptxs = (ptx_for(_oldest_gpu(setup, architecture)) for architecture in setup.ptxs)
    images += [CudaImage(target_of(ptx), True, ptx) for ptx in ptxs]
    write_text(arguments.output, cuda_images_source(arguments.symbol, images))
    return shader.files_read()


def _oldest_gpu(setup: CudaSetup, architecture: int) -> int:
    """Of those that this PTX is for. A microkernel need not compile for any older."""
    served = (x for x in setup.gpus if x >= architecture and ptx_architecture(x) == architecture)
    return min(served, default=architecture)
