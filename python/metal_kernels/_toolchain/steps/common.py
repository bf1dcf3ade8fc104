"""What several steps share: the source options, and the probes' findings."""

import argparse
import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from ..errors import ToolchainError
from ..options import Options, is_definable
from . import loaded_modules


def add_option_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--include-dir", type=Path, action="append", default=[])
    parser.add_argument("--define", action="append", default=[], metavar="NAME[=VALUE]")
    parser.add_argument("--link", type=Path, action="append", default=[])
    parser.add_argument("--language-version", default="3.1")
    parser.add_argument("--fast-math", action="store_true")


def add_shader_arguments(parser: argparse.ArgumentParser) -> None:
    add_option_arguments(parser)
    parser.add_argument("--source", type=Path, required=True)


def options_from(arguments: argparse.Namespace) -> Options:
    version = re.fullmatch(r"([0-9]+)\.([0-9]+)", arguments.language_version)
    if not version:
        raise ToolchainError(
            f"LANGUAGE_VERSION is '{arguments.language_version}'; give a version such as 3.1"
        )
    return Options(
        include_dirs=tuple(arguments.include_dir),
        defines=dict(map(_parse_define, arguments.define)),
        language_version=(int(version[1]), int(version[2])),
        fast_math=arguments.fast_math,
    )


def _parse_define(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not is_definable(name, value):
        raise ToolchainError(f"DEFINES has '{text}'; write NAME or NAME=VALUE, on one line")
    return name, value if equals else "1"


def read_text(path: Path) -> str:
    return path.read_text("utf-8", "surrogateescape")


def write_text(path: Path, text: str) -> None:
    path.write_text(text, "utf-8", "surrogateescape")


@dataclass(frozen=True)
class CudaSetup:
    why_not: str = ""
    assembler: str = ""
    version: int = 0
    cubins: tuple[int, ...] = ()
    ptxs: tuple[int, ...] = ()
    gpus: tuple[int, ...] = ()  # Those that were asked for or found.

    @staticmethod
    def load(path: Path) -> "CudaSetup":
        return CudaSetup(**json.loads(read_text(path)))


@dataclass(frozen=True)
class MetalSetup:
    why_not: str = ""
    xcrun: str = ""
    target: str = ""

    @staticmethod
    def load(path: Path) -> "MetalSetup":
        return MetalSetup(**json.loads(read_text(path)))


@dataclass(frozen=True)
class Translated:
    """What the translation of one shader found."""

    kernel_names: Sequence[str] = ()
    object_names: Sequence[str] = ()
    levels: Sequence[str] = ()  # Those of x86-64 that it has a copy for.
    has_cuda_microkernels: bool = False
    language_version: Sequence[int] = ()

    @staticmethod
    def load(path: Path) -> "Translated":
        return Translated(**json.loads(read_text(path)))


def report_probe(path: Path, setup: CudaSetup | MetalSetup, message: str, warn: bool) -> None:
    """Saves `setup` for the build's steps, and tells CMake the outcome on standard output."""
    text = json.dumps(asdict(setup), indent=2) + "\n"
    # Every configuration probes again, and an equal answer must not cause a rebuild.
    if not path.is_file() or read_text(path) != text:
        write_text(path, text)
    report = {
        "works": not setup.why_not,
        "message": message,
        "level": "WARNING" if warn else "STATUS",
        "modules": ";".join(map(str, loaded_modules())),
    }
    print(json.dumps(report, ensure_ascii=False))
