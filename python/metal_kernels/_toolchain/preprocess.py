"""Expands a shader's macros and includes with the host compiler, as Metal's would."""

import os
from collections.abc import Sequence
from pathlib import Path

from . import limits
from .bounded import run_bounded
from .errors import ToolchainError
from .headers import header_root
from .options import Options, version_number

# -undef alone leaves _GNU_SOURCE defined.
_FLAGS = ("-E", "-x", "c++", "-std=c++17", "-undef", "-nostdinc", "-w", "-U_GNU_SOURCE")


def preprocess(path: Path, options: Options, compiler: Sequence[str]) -> str:
    """The text, with line markers. `compiler` is the command that runs g++ or clang++."""
    path = path.absolute()
    if not path.is_file():
        raise ToolchainError(f"{path}: error: no such file; check the shader's path")
    system_headers = header_root() / "stdlib" / "include"
    # Not -isystem, which makes g++ break a line wherever one of those macros is expanded.
    folders = [system_headers, *(folder.absolute() for folder in options.include_dirs)]
    flags = [*_FLAGS, *(f"-I{folder}" for folder in folders), *_macro_flags(options)]
    return _run([*compiler, *flags, str(path)], path)


def _macro_flags(options: Options) -> list[str]:
    macros = {"__METAL__": "1", "__METAL_MACOS__": "1"}
    macros["__METAL_VERSION__"] = str(version_number(options.language_version))
    if options.fast_math:
        macros["__FAST_MATH__"] = "1"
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
