"""Builds a module whose loads and stores call the sanitizer's hooks (csrc/stdlib/cpu/checked)."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from .debug_info import separate_debug_info
from .headers import header_root
from .host_compiler import link, run_compiler, scratch_folder, vector_flags, write_kernels

_PROLOGUE = '#include "stdlib/cpu/checked/marks.h"\n'
_SANITIZE = ["-fsanitize=thread,alignment", "-fsanitize-recover=alignment"]
# A hook's return address must be in its caller, and have a line.
_FOR_LINES = ["-g", "-gdwarf-4", "-fno-optimize-sibling-calls"]
_LLVM_OPTIONS = (
    *("-tsan-instrument-func-entry-exit=0", "-tsan-instrument-read-before-write"),
    # Code that two branches share has no line.
    *("-enable-tail-merge=0", "-sink-common-insts=0", "-hoist-common-insts=0"),
)
_NO_PASSES = ["-Xclang", "-disable-llvm-passes"]

_COPY = re.compile(r"^  call void @llvm\.memcpy\..*(?P<place>, !dbg !\d+)", re.MULTILINE)
_ALIGNED_POINTER = re.compile(r"(ptr|i8\*) align (\d+) (%[\w.]+)")
_LIBC_COPY = re.compile(r"@(memcpy|memmove|memset)\(")


def compile_sanitized(code: str) -> dict[str, bytes]:
    """The images, by kind. Linking apart keeps the compiler's own sanitizer libraries out."""
    with scratch_folder() as folder:
        macros = run_compiler(folder, ["-dM", "-E", "-x", "c++", os.devnull])
        prepare = _prepare_for_clang if "__clang__" in macros else _prepare_for_gcc
        arguments = prepare(folder, write_kernels(folder, _PROLOGUE + code))
        run_compiler(folder, [*arguments, "-c", "-o", "kernels.o"])
        hooks = header_root() / "stdlib" / "cpu" / "checked" / "hooks.cpp"
        module = link(folder, ["-O2", "-fno-exceptions", str(hooks), "kernels.o"])
        return {"cpu": module.read_bytes(), **separate_debug_info(module)}


def _prepare_for_gcc(folder: Path, source: str) -> list[str]:
    flags = ["-Og", "--param=tsan-instrument-func-entry-exit=0", *_FOR_LINES, *vector_flags()]
    return [*flags, *_SANITIZE, source]


def _prepare_for_clang(folder: Path, source: str) -> list[str]:
    """Edits LLVM's text, which has one instruction on each line, before its passes and after."""
    options = (word for option in _LLVM_OPTIONS for word in ("-mllvm", option))
    # A timeout tells loops apart by how often each hook is reached, so none may be copied.
    flags = ["-O1", "-fno-unroll-loops", *options, *_FOR_LINES, *vector_flags()]

    def edit(arguments: list[str], change: Callable[[str], str], output: str) -> None:
        run_compiler(folder, [*flags, *_SANITIZE, "-S", "-emit-llvm", *arguments, "-o", output])
        (folder / output).write_text(change((folder / output).read_text("latin-1")), "latin-1")

    edit([*_NO_PASSES, source], _with_aligned_copies, "plain.ll")
    edit(["plain.ll"], _with_hooked_copies, "hooked.ll")
    return [*flags, *_NO_PASSES, "hooked.ll"]


def _with_aligned_copies(ir: str) -> str:
    """Adds what -fsanitize=alignment leaves out: a check where a vector is copied whole."""

    def checked(copy: re.Match[str]) -> str:
        checks = (
            f"  call void @mk_check_aligned({kind} {pointer}, i64 {alignment}){copy['place']}\n"
            for kind, alignment, pointer in _ALIGNED_POINTER.findall(copy[0])
        )
        return "".join(checks) + copy[0]

    return _COPY.sub(checked, ir)


def _with_hooked_copies(ir: str) -> str:
    """Before clang 16, a struct's copy calls the C library, for the runtime to intercept."""
    return ir if "@__tsan_memcpy(" in ir else _LIBC_COPY.sub(r"@__tsan_\1(", ir)
