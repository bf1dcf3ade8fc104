"""What decides the meaning of a source file, on every device."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

#: The oldest macOS that we support with each language version.
MINIMUM_MACOS = {(3, 0): 14, (3, 1): 14, (3, 2): 15, (4, 0): 26, (4, 1): 27}


@dataclass(frozen=True)
class Options:
    include_dirs: tuple[Path, ...] = ()
    defines: Mapping[str, str] = field(default_factory=dict)
    language_version: tuple[int, int] = (3, 1)
    fast_math: bool = False
    sanitize: bool = False  # For the CPU only, and never saved.


def read_options(
    defines: Mapping[str, object] | None,
    include_dirs: Iterable[str | os.PathLike[str]],
    language_version: str,
    fast_math: bool = False,
    versions: Collection[tuple[int, int]] = MINIMUM_MACOS,
) -> Options:
    """Takes them as a caller gives them, and raises TypeError or ValueError."""
    known = {f"{major}.{minor}": (major, minor) for major, minor in versions}
    if not isinstance(language_version, str) or language_version not in known:
        error = ValueError if isinstance(language_version, str) else TypeError
        raise error(
            f"the language version is {language_version!r}; "
            f"give one of {', '.join(map(repr, known))}"
        )
    if isinstance(include_dirs, str | bytes | os.PathLike):
        raise TypeError(f"include_dirs must be a list of folders; write [{include_dirs!r}]")
    if not isinstance(defines, Mapping | None):
        raise TypeError('defines must map names to values, as in {"TILE": 16}')
    if fast_math not in (True, False):
        raise TypeError(f"fast_math must be True or False, not {fast_math!r}")
    macros = {name: _macro_value(name, value) for name, value in (defines or {}).items()}
    return Options(tuple(map(Path, include_dirs)), macros, known[language_version], bool(fast_math))


def _macro_value(name: object, value: object) -> str:
    if isinstance(value, bytes | list | tuple | set | dict):
        raise TypeError(
            f"cannot define {name!r} as a {type(value).__name__}; give a number or a str"
        )
    # By its text, so that NumPy's bool counts too.
    is_bool = not isinstance(value, str) and str(value) in ("True", "False")
    text = "1" if value is None else str(int(bool(value)) if is_bool else value)
    is_named = isinstance(name, str) and re.fullmatch(r"[^\W\d]\w*(\([\w, .]*\))?", name)
    if not is_named or text.rstrip().endswith("\\") or any(end in text for end in "\r\n\0"):
        raise ValueError(f"cannot define {name!r}; a macro needs a plain name and a one-line value")
    return text
