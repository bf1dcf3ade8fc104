"""Finds and runs the programs that cross-building needs. A missing one is a failure, not a skip."""

import os
import re
import shutil
import subprocess
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[3]

DEBIAN_PACKAGES = "lld llvm qemu-user g++-aarch64-linux-gnu"


def find_tool(name):
    """The newest of `name-19` and its like on PATH, else plain `name`."""
    numbered = [
        (int(match[1]), str(path))
        for folder in os.get_exec_path()
        for path in Path(folder).glob(f"{name}-*")
        if (match := re.fullmatch(r"-(\d+)", path.name.removeprefix(name)))
    ]
    tool = max(numbered)[1] if numbered else shutil.which(name)
    assert tool, f"{name} is not on PATH; on Debian or Ubuntu, apt-get install {DEBIAN_PACKAGES}"
    return tool


def run(*command, succeeds=True, **options):
    """Returns all that the command printed."""
    result = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )
    assert (result.returncode == 0) == succeeds, result.stdout
    return result.stdout
