"""Write a project that ships its own kernels in a wheel."""

from __future__ import annotations

import argparse
import json
import keyword
import os
import re
import shlex
import sys
import unicodedata
from pathlib import Path

_TEMPLATES = Path(__file__).with_name("project")
# The project needs these itself, so it cannot take their names.
_TAKEN = ("metal_kernels", "numpy", "pytest", "pip", "scikit_build_core", "cmake", "ninja")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="also names the package")
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--requirement",
        help="where the project gets metal-kernels: a path, a URL or a requirement "
        "(default: where this installation came from)",
    )
    source.add_argument(
        "--copy", action="store_true", help="get it from a copy of this installation, as a wheel"
    )


def run(arguments: argparse.Namespace) -> int:
    from . import origin

    folder = Path(os.path.normpath(arguments.folder.absolute()))
    package = package_name(folder.name)
    files = {_destination(path, folder, package): path for path in _TEMPLATES.rglob("*.in")}
    _refuse_existing(sorted(files))
    if arguments.requirement is not None:
        requirement = origin.from_override(arguments.requirement)
    elif arguments.copy:
        requirement = origin.from_copy(origin.installed(), "--copy asked")
    else:
        requirement = origin.from_origin(origin.installed())

    values = {
        "PACKAGE": package,
        "PROJECT": package.replace("_", "-"),
        "REQUIREMENT": json.dumps(requirement.text, ensure_ascii=False),  # As a TOML string.
    }
    for path, template in files.items():
        text = re.sub(r"@([A-Z]+)@", lambda match: values[match[1]], template.read_text("utf-8"))
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)

    print(f"Wrote the package {package} in {folder}. It requires\n  {requirement.text}")
    if requirement.note:
        print(f"  ({requirement.note})")
    print(f"Next:\n  cd {shlex.quote(str(folder))}\n  pip install . pytest\n  pytest")
    return 0


def package_name(folder_name: str) -> str:
    unaccented = (
        c for c in unicodedata.normalize("NFKD", folder_name) if not unicodedata.combining(c)
    )
    name = re.sub(r"[\W_]+", "_", "".join(unaccented).lower()).strip("_")
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        problem = "needs ASCII letters or digits, and a letter first"
    elif keyword.iskeyword(name):
        problem = "would be a Python keyword"
    elif name in sys.stdlib_module_names or name in _TAKEN:
        problem = f"would clash with the module {name}"
    else:
        return name
    raise ValueError(
        f"the package is named after its folder, {folder_name!r}, and {problem}; "
        "choose a folder such as my_kernels"
    )


def _destination(template: Path, folder: Path, package: str) -> Path:
    """The templates have no hidden names, which packaging tools tend to drop."""
    renamed = {"PACKAGE": package, "github": ".github", "gitignore": ".gitignore"}
    parts = template.relative_to(_TEMPLATES).with_suffix("").parts
    return folder.joinpath(*(renamed.get(part, part) for part in parts))


def _refuse_existing(paths: list[Path]) -> None:
    """Before anything is written, so that a refusal leaves no half of a project."""
    parents = sorted({parent for path in paths for parent in path.parents if not parent.is_dir()})
    if in_the_way := [str(path) for path in (*parents, *paths) if os.path.lexists(path)]:
        raise ValueError(
            f"will not overwrite {', '.join(in_the_way)}; choose another folder, or move that away"
        )
