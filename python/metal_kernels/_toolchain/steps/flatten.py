"""Writes one shader with its local headers, and the MSL that it links, pasted in."""

import argparse
from pathlib import Path

from ..source.joining import join
from ..source.linking import gather
from .common import add_shader_arguments, options_from, write_text

add_arguments = add_shader_arguments


def run(arguments: argparse.Namespace) -> list[Path]:
    sources, files = gather(arguments.source, arguments.link, options_from(arguments))
    write_text(arguments.output, join(sources, "metal"))
    return list(files)
