"""Builds one shader's object files for a processor, and lists its kernels in the output."""

import argparse
import json
import shlex
from dataclasses import asdict
from pathlib import Path

from ..formats.saved import Saved, write_saved
from ..targets.cpu import Cpu, level_of, triple_for
from .common import Translated, add_shader_arguments, write_text
from .shader import Shader


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shader_arguments(parser)
    parser.add_argument("--system", required=True)
    parser.add_argument("--macos", default="")
    parser.add_argument("--flags", default="")
    parser.add_argument("--signatures-only", action="store_true")
    parser.add_argument("--for-tests", action="store_true", help="cooperative kernels may be slow")
    parser.add_argument("--saved", type=Path, required=True, help="the source, as a saved library")
    parser.add_argument(
        "--object", nargs=3, action="append", required=True, metavar=("PROCESSOR", "TABLE", "FILE")
    )


def run(arguments: argparse.Namespace) -> list[Path]:
    shader, units = Shader.read(arguments), {}
    for processor, table, file in arguments.object:
        triple = triple_for(arguments.system, processor, arguments.macos)
        cpu = Cpu(triple, tuple(shlex.split(arguments.flags)), True, _why_fibers(arguments))
        if cpu not in units:
            units[cpu] = shader.compile(cpu, links=not arguments.signatures_only)
        unit = units[cpu]
        Path(file).write_bytes(cpu.shipped_object(unit, table, not arguments.signatures_only))
    names = tuple(kernel.name for kernel in unit.kernels)
    levels = sorted({level_of(table) for _, table, _ in arguments.object} - {""})
    objects = [item.name for item in shader.sources.objects]
    has_cuda = shader.sources.has_microkernels("cuda")
    found = Translated(names, objects, levels, has_cuda, shader.options.language_version)
    write_text(arguments.output, json.dumps(asdict(found)))
    arguments.saved.write_bytes(write_saved(Saved(shader.sources, shader.options, names, ())))
    return shader.files_read()


def _why_fibers(arguments: argparse.Namespace) -> str | None:
    return (
        "it is built in, and the CPU's own tuning has no use for it"
        if arguments.for_tests
        else None
    )
