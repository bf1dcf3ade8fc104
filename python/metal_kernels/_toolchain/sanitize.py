"""How a module is built for the sanitizer, and how its addresses become source lines."""

import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .headers import header_root
from .tools import find_program

PROLOGUE = '#include "stdlib/cpu/checked/marks.h"\n'
IR_FLAGS = ("-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes")
HOOK_FLAGS = ("-O2", "-fno-exceptions")

# Debug information puts the builder's folder before each name that is not absolute.
_SCRATCH_FOLDER = re.compile(r"^.*/metal-kernels-\w{8}/(\./)?")
_COPY = re.compile(r"^  call void @llvm\.memcpy\..*(?P<place>, !dbg !\d+)", re.MULTILINE)
_ALIGNED_POINTER = re.compile(r"ptr align (\d+) (%[\w.]+)")
_PLACE = re.compile(r"(.+?):(\d+)(?: \(discriminator \d+\))?")
_ATOS_PLACE = re.compile(r".* \(in [^)]*\) \((.+):(\d+)\)")


class Place(NamedTuple):
    file: str
    line: int


def hooks_file() -> Path:
    return header_root() / "stdlib" / "cpu" / "checked" / "hooks.cpp"


def compiler_flags(is_clang: bool) -> list[str]:
    common = ["-fsanitize=thread,alignment", "-fsanitize-recover=alignment", "-g", "-gdwarf-4"]
    common += ["-fno-optimize-sibling-calls"]  # A hook's return address must be in its caller.
    if not is_clang:
        return [*common, "-Og", "--param=tsan-instrument-func-entry-exit=0"]
    passes = ["-tsan-instrument-func-entry-exit=0", "-tsan-instrument-read-before-write"]
    # Code that two branches share has no line.
    passes += ["-enable-tail-merge=0", "-sink-common-insts=0", "-hoist-common-insts=0"]
    return [*common, "-O1", *(word for option in passes for word in ("-mllvm", option))]


def with_aligned_copies(ir: str) -> str:
    """Adds what clang's -fsanitize=alignment leaves out: a check where a vector is copied whole.

    Takes LLVM's text before any pass has run, which has one instruction on each line.
    """

    def checked(copy: re.Match[str]) -> str:
        checks = (
            f"  call void @mk_check_aligned(ptr {pointer}, i64 {alignment}){copy['place']}\n"
            for alignment, pointer in _ALIGNED_POINTER.findall(copy[0])
        )
        return "".join(checks) + copy[0]

    return _COPY.sub(checked, ir)


def separate_debug_info(module: Path) -> dict[str, bytes]:
    """Apple's linker leaves it in the object file, which is about to be deleted."""
    output = module.with_suffix(".dwarf")
    if sys.platform == "darwin":
        _output_of("dsymutil", ["--flat", str(module), "-o", str(output)])
    return {"debug": output.read_bytes()} if output.exists() else {}


def find_place(debug_file: Path, return_addresses: Sequence[int]) -> Place | None:
    """The innermost line of these calls that is in the user's source."""
    calls = [hex(address - 1) for address in return_addresses]
    if not calls:
        return None
    if sys.platform == "darwin":
        lines = _output_of("atos", ["-i", "-fullPath", "-o", str(debug_file), *calls])
    else:
        arguments = ["-i", "-e", str(debug_file), *calls]
        lines = _output_of("addr2line", arguments) or _output_of("llvm-addr2line", arguments)
    pattern = _ATOS_PLACE if sys.platform == "darwin" else _PLACE
    for match in filter(None, map(pattern.fullmatch, lines)):
        file, line = _SCRATCH_FOLDER.sub("", match[1]), int(match[2])
        if line > 0 and not file.startswith(f"{header_root()}/"):
            return Place(file, line)
    return None


def _output_of(tool: str, arguments: list[str]) -> list[str]:
    """Nothing if the tool is missing or fails, since a report without a line still helps."""
    if (program := find_program(tool)) is None:
        return []
    result = subprocess.run(
        [program, *arguments], stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    return result.stdout.decode(errors="replace").splitlines()
