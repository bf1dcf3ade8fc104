"""Writes one shader with its local headers pasted in."""

import argparse
from pathlib import Path

from ..flatten import flatten
from .common import add_option_arguments, options_from, write_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_option_arguments(parser)
    parser.add_argument("--source", type=Path, required=True)


def run(arguments: argparse.Namespace) -> list[Path]:
    flattened = flatten([arguments.source], options_from(arguments))
    write_text(arguments.output, flattened.text)
    return list(flattened.dependencies)
