"""What decides the meaning of a source file, on every device."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Options:
    include_dirs: tuple[Path, ...] = ()
    defines: Mapping[str, str] = field(default_factory=dict)
    language_version: tuple[int, int] = (3, 1)
    fast_math: bool = False
