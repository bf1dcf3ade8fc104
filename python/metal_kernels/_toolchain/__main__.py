"""Lets CMake run a build step as `python -B <folder>/_toolchain <step> ...`.

Importing this package by its full name would import the extension module, which is not built yet.
So it is loaded here as a package of its own.
"""

import importlib
import importlib.util
import sys
from pathlib import Path


def main() -> int:
    folder = Path(__file__).resolve().parent
    # Python put this folder on the path, where our modules could hide the standard library's.
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != folder]
    spec = importlib.util.spec_from_file_location("_toolchain", folder / "__init__.py")
    assert spec is not None
    assert spec.loader is not None
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
    return int(importlib.import_module("_toolchain.steps").main(sys.argv[1:]))


if __name__ == "__main__":
    sys.exit(main())
