"""Compiles one translated shader with NVRTC, and writes its images as C++."""

import argparse
from pathlib import Path

from ..bundle_source import cuda_images_source
from ..directives import reachable_headers
from ..nvrtc import Nvrtc
from .common import CudaSetup, read_text, write_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--source", type=Path, required=True)
    parser.add_argument("--setup", type=Path, required=True)
    parser.add_argument("--include-dir", type=Path, required=True)
    parser.add_argument("--symbol", required=True)


def run(arguments: argparse.Namespace) -> list[Path]:
    setup = CudaSetup.load(arguments.setup)
    nvrtc, text = Nvrtc(setup.nvrtc), read_text(arguments.source)
    include_dirs = [arguments.include_dir]
    cubins, ptxs = [], []
    for architecture in sorted({*setup.cubins, *([setup.ptx] if setup.ptx else [])}):
        cubin, ptx = nvrtc.compile(text, arguments.source.name, architecture, include_dirs)
        if architecture in setup.cubins:
            cubins.append(cubin)
        if architecture == setup.ptx:
            ptxs.append(ptx)
    write_text(arguments.output, cuda_images_source(arguments.symbol, cubins + ptxs))
    # NVRTC does not say which headers it read.
    return list(reachable_headers(arguments.source, include_dirs))
