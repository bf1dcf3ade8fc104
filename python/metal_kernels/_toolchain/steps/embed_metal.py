"""Writes the embedding header: of the linked AIR files, or with no compiler, of the shaders."""

import argparse
import sys
from pathlib import Path

from ..embed import metallib_header, source_header
from ..flatten import flatten
from ..metal_compiler import MetalCompiler
from .common import MetalSetup, add_option_arguments, options_from, write_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_option_arguments(parser)
    parser.add_argument("--setup", type=Path, required=True)
    parser.add_argument("--namespace", required=True)
    parser.add_argument("--inputs", type=Path, nargs="+", required=True)
    parser.add_argument("--metallib", type=Path, required=True, help="where to link")


def run(arguments: argparse.Namespace) -> list[Path]:
    setup, options = MetalSetup.load(arguments.setup), options_from(arguments)
    if setup.why_not:
        # createLibrary returns one library, so the shaders have to become one text.
        flattened = flatten(arguments.inputs, options)
        write_text(arguments.output, source_header(arguments.namespace, flattened.text, options))
        return list(flattened.dependencies)
    compiler = MetalCompiler(setup.xcrun, setup.target)
    sys.stderr.write(compiler.link(arguments.inputs, arguments.metallib))
    header = metallib_header(arguments.namespace, arguments.metallib.read_bytes())
    write_text(arguments.output, header)
    return []
