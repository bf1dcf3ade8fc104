"""What the steps for the CPU and for CUDA both start from."""

import argparse
from pathlib import Path
from typing import NamedTuple

from ..headers import header_root
from ..options import Options
from ..source.linking import gather
from ..source.sources import Sources
from ..targets.front_end import ClangTarget
from ..targets.unit import Unit
from .common import options_from


class Shader(NamedTuple):
    path: Path
    sources: Sources
    options: Options
    files: list[Path]  # The user's.

    @staticmethod
    def read(arguments: argparse.Namespace) -> "Shader":
        options = options_from(arguments)
        sources, files = gather(arguments.source, arguments.link, options)
        return Shader(arguments.source, sources, options, list(files))

    def compile(self, target: ClangTarget, links: bool = True) -> Unit:
        # From the file itself where that can be, so that errors and debuggers have its whole path.
        path = None if self.sources.objects else self.path
        return target.compile(self.sources, self.options, path, links=links)

    def files_read(self) -> list[Path]:
        library = (path for name in ("abi", "stdlib") for path in (header_root() / name).rglob("*"))
        return [*self.files, *filter(Path.is_file, library)]
