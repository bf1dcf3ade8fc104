"""Translates one shader into C++ for the CPU and for CUDA, and lists its kernels in the output."""

import argparse
import json
import os
import shlex
from dataclasses import asdict
from pathlib import Path

from ..directives import reachable_headers
from ..headers import header_root
from ..linking import gather
from ..options import Options
from ..preprocess import preprocess
from ..saved import Saved, write_saved
from ..sources import Sources
from ..translate import Translation, translate
from .common import Translated, add_option_arguments, options_from, write_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_option_arguments(parser)
    parser.add_argument("--source", type=Path, required=True)
    parser.add_argument("--compiler", action="append", required=True, metavar="WORD")
    parser.add_argument("--cpu", type=Path, required=True)
    # CMake gives a file one set of flags, so each way of compiling needs its own copy.
    parser.add_argument("--avx2", type=Path)
    parser.add_argument("--cuda", type=Path, required=True)
    parser.add_argument("--saved", type=Path, required=True, help="the source, as a saved library")


def run(arguments: argparse.Namespace) -> list[Path]:
    options = options_from(arguments)
    sources, files = gather(arguments.source, arguments.link, options)
    if sources.objects:
        translation = _translate_linked(sources, options, arguments.compiler)
    else:
        # From the file itself, so that errors and debuggers have its whole path.
        text = preprocess(arguments.source, options, arguments.compiler)
        translation = translate(text, options)
    # A second copy of a C++ microkernel would be a duplicate symbol.
    has_avx2 = arguments.avx2 is not None and not any(item.cpu for item in sources.objects)
    found = Translated(translation.kernel_names, [item.name for item in sources.objects], has_avx2)
    write_text(arguments.output, json.dumps(asdict(found)))
    write_text(arguments.cpu, translation.cpu)
    write_text(arguments.cuda, translation.cuda)
    arguments.saved.write_bytes(write_saved(Saved(sources, options, translation.kernel_names, ())))
    if arguments.avx2:
        write_text(arguments.avx2, translation.cpu if has_avx2 else "")
    # Those are only the user's files, but <metal_stdlib>'s macros are expanded too.
    stdlib = (header_root() / "stdlib" / "include").resolve()
    reachable = reachable_headers(arguments.source, [stdlib, *options.include_dirs])
    return [*files, *(path for path in reachable if path.parent == stdlib)]


def _translate_linked(sources: Sources, options: Options, compiler: list[str]) -> Translation:
    from ..builder import Builder

    os.environ["CXX"] = shlex.join(compiler)  # Where the builder looks for it.
    builder = Builder(sources, options)
    names = builder.kernel_names("cpu")
    return Translation(builder.code("cpu"), builder.code("cuda"), names)
