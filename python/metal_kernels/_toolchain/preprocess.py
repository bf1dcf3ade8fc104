"""Expands a shader's macros and includes with the host compiler, as Metal's would."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import limits
from .bounded import run_bounded
from .errors import ToolchainError
from .headers import header_root
from .line_markers import parse_line_marker
from .options import Options

__all__ = ["Preprocessed", "header_root", "preprocess"]

# -undef alone leaves _GNU_SOURCE defined.
_FLAGS = ("-E", "-x", "c++", "-std=c++17", "-undef", "-nostdinc", "-w", "-U_GNU_SOURCE")


@dataclass(frozen=True)
class Preprocessed:
    text: str  # With line markers.
    dependencies: tuple[Path, ...]  # The user's files that were read, starting with the shader.


def preprocess(path: Path, options: Options, compiler: Sequence[str]) -> Preprocessed:
    """`compiler` is the command that runs g++ or clang++."""
    path = path.absolute()
    if not path.is_file():
        raise ToolchainError(f"{path}: error: no such file; check the shader's path")
    system_headers = header_root() / "stdlib" / "include"
    # Not -isystem, which makes g++ break a line wherever one of those macros is expanded.
    folders = [system_headers, *(folder.absolute() for folder in options.include_dirs)]
    flags = [*_FLAGS, *(f"-I{folder}" for folder in folders), *_macro_flags(options)]
    text = _run([*compiler, *flags, str(path)], path)
    markers = filter(None, map(parse_line_marker, text.split("\n")))
    files = dict.fromkeys(Path(file) for file, _ in markers)
    read = (file.resolve() for file in files if file.is_absolute() and file.is_file())
    dependencies = dict.fromkeys(file for file in read if system_headers not in file.parents)
    return Preprocessed(text, tuple(dependencies))


def _macro_flags(options: Options) -> list[str]:
    major, minor = options.language_version
    macros = {"__METAL__": "1", "__METAL_MACOS__": "1"}
    macros["__METAL_VERSION__"] = str(major * 100 + minor * 10)
    if options.fast_math:
        macros["__FAST_MATH__"] = "1"
    for name, value in options.defines.items():
        if not name.partition("(")[0].isidentifier():
            raise ToolchainError(f"cannot define {name!r}: a macro's name must be an identifier")
        if any(character in value for character in "\r\n\0"):
            raise ToolchainError(f"cannot define {name}: its value must be one line of text")
    return [f"-D{name}={value}" for name, value in {**macros, **options.defines}.items()]


def _run(command: list[str], path: Path) -> str:
    # These variables would put the host's headers within the shader's reach.
    hidden = ("CPATH", "CPLUS_INCLUDE_PATH")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    try:
        # The log is read by its English words.
        result = run_bounded(command, environment | {"LC_ALL": "C"})
    except OSError as error:
        raise ToolchainError(
            f"cannot run the C++ compiler {command[0]!r} ({error.strerror}); install g++ or clang"
        ) from error
    if result is None:
        raise ToolchainError(
            f"{path.name}: its macros expand past the limits of "
            f"{limits.EXPANDED_BYTES // limits.MIB} MiB of text, "
            f"{limits.PREPROCESSOR_BYTES // limits.MIB} MiB of memory or "
            f"{limits.PREPROCESSOR_CPU_SECONDS} s; use loops or templates, or split the source"
        )
    if result.returncode != 0:
        log = result.stderr.decode(errors="replace").rstrip()
        raise ToolchainError(f"{path.name} cannot be preprocessed:\n{log}")
    return result.stdout.decode(errors="surrogateescape")
