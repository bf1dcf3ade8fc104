"""Translates one shader into C++ for the CPU and for CUDA, and lists its kernels in the output."""

import argparse
import json
from pathlib import Path

from ..directives import reachable_headers
from ..preprocess import header_root, preprocess
from ..translate import translate
from .common import add_option_arguments, options_from, write_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_option_arguments(parser)
    parser.add_argument("--source", type=Path, required=True)
    parser.add_argument("--compiler", action="append", required=True, metavar="WORD")
    # CMake gives a file one set of flags, so each way of compiling needs its own copy.
    parser.add_argument("--cpu", type=Path, action="append", default=[])
    parser.add_argument("--cuda", type=Path, required=True)


def run(arguments: argparse.Namespace) -> list[Path]:
    options = options_from(arguments)
    preprocessed = preprocess(arguments.source, options, arguments.compiler)
    translation = translate(preprocessed.text, options)
    write_text(arguments.output, json.dumps(list(translation.kernel_names)))
    for path in arguments.cpu:
        write_text(path, translation.cpu)
    write_text(arguments.cuda, translation.cuda)
    # The preprocessor lists only the user's files, but <metal_stdlib>'s macros are expanded too.
    stdlib = (header_root() / "stdlib" / "include").resolve()
    reachable = reachable_headers(arguments.source, [stdlib, *options.include_dirs])
    return [*preprocessed.dependencies, *(path for path in reachable if path.parent == stdlib)]
