"""Finds what Apple's compiler would refuse, without Apple's compiler."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ..options import Options
from .findings import PlacedFinding
from .rules import check_file
from .vocabulary import VERSIONS

__all__ = ["check_source", "read_options"]

_TEXT_NAME = "<source>"


def read_options(
    defines: Mapping[str, object],
    include_dirs: Iterable[str | os.PathLike[str]],
    language_version: str,
) -> Options:
    """Takes them as a caller gives them, and raises TypeError or ValueError."""
    versions = {f"{major}.{minor}": (major, minor) for major, minor in VERSIONS}
    if language_version not in versions:
        raise ValueError(
            f"the language version is {language_version!r}; "
            f"give one of {', '.join(map(repr, versions))}"
        )
    if isinstance(include_dirs, str | os.PathLike):
        raise TypeError(f"include_dirs must be a list of folders; write [{include_dirs!r}]")
    if not isinstance(defines, Mapping):
        raise TypeError('defines must map names to values, as in {"TILE": 16}')
    macros = {name: _macro_value(name, value) for name, value in defines.items()}
    return Options(tuple(map(Path, include_dirs)), macros, versions[language_version])


def check_source(source: str | os.PathLike[str], options: Options) -> list[PlacedFinding]:
    """A str is source text, and anything else is a file."""
    with TemporaryDirectory(prefix="metal-kernels-") as folder:
        scratch = Path(folder, "headers")
        scratch.mkdir()
        if isinstance(source, str):
            _refuse_file_name(source)
            path, name = Path(folder, "source.metal"), _TEXT_NAME
            path.write_bytes(source.encode(errors="replace"))
        else:
            path, name = Path(source).absolute(), os.fspath(source)
            path.open("rb").close()  # For the usual OSError.
        findings = check_file(path, options, scratch)
    return [
        replace(found, file=name if found.file == str(path) else _tidy(found.file))
        for found in findings
    ]


def _macro_value(name: str, value: object) -> str:
    text = "1" if value is None else str(int(value) if isinstance(value, bool) else value)
    if not str(name).partition("(")[0].isidentifier() or any(end in text for end in "\r\n\0"):
        raise ValueError(f"cannot define {name!r}; a macro needs a plain name and a one-line value")
    return text


def _refuse_file_name(text: str) -> None:
    if text.endswith(".metal") and not any(mark in text for mark in ("\n", ";", "//")):
        raise ValueError(f"a str is source text; to check a file, pass pathlib.Path({text!r})")


def _tidy(file: str) -> str:
    """One name for a header, however it was reached."""
    return os.path.realpath(file) if Path(file).is_absolute() else file
