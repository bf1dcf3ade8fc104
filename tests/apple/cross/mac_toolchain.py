"""A compiler and a make-believe SDK for macOS on arm64, with nothing taken from Xcode.

clang, libc++'s headers and the C library's come from the ziglang wheel. The linker is LLVM's,
because Zig's cannot write the kind of file that a Python module is. The frameworks are stubs that
export what the stand-in's headers declare. What it builds can be inspected, but not run.
"""

import re
import shlex
import shutil
import sysconfig
from pathlib import Path

import ziglang
from cross_tools import REPOSITORY, find_tool, run

ZIG = Path(ziglang.__file__).parent
STAND_IN_HEADERS = REPOSITORY / "tests/apple/stand_in/include"

# Zig passes libc++'s configuration as flags. Unlike Zig, we have it refuse what the deployment
# target's own libc++ lacks, as Xcode does.
LIBCXX_CONFIGURATION = {
    "ABI_VERSION": 1,
    "ABI_NAMESPACE": "__1",
    "HAS_VENDOR_AVAILABILITY_ANNOTATIONS": 1,
    "HAS_THREADS": 1,
    "HAS_MONOTONIC_CLOCK": 1,
    "HAS_TERMINAL": 1,
    "HAS_MUSL_LIBC": 0,
    "HAS_FILESYSTEM": 1,
    "HAS_RANDOM_DEVICE": 1,
    "HAS_LOCALIZATION": 1,
    "HAS_UNICODE": 1,
    "HAS_WIDE_CHARACTERS": 1,
    "PSTL_BACKEND_SERIAL": 1,
    "HARDENING_MODE": "_LIBCPP_HARDENING_MODE_NONE",
    "ASSERTION_SEMANTIC_DEFAULT": "_LIBCPP_ASSERTION_SEMANTIC_IGNORE",
}

# What clang calls for messages, ARC and autorelease pools.
OBJC_FUNCTIONS = (
    "alloc",
    "alloc_init",
    "autorelease",
    "autoreleasePoolPop",
    "autoreleasePoolPush",
    "autoreleaseReturnValue",
    "msgSend",
    "opt_new",
    "release",
    "retain",
    "retainAutorelease",
    "retainAutoreleaseReturnValue",
    "retainAutoreleasedReturnValue",
    "retainBlock",
    "storeStrong",
    "unsafeClaimAutoreleasedReturnValue",
)
OBJC_SYMBOLS = ["___objc_personality_v0", *(f"_objc_{name}" for name in OBJC_FUNCTIONS)]


class MacToolchain:
    def __init__(self, folder):
        self.sdk = folder / "MacOSX.sdk"
        self.python_headers = folder / "python"
        self.cmake_file = folder / "toolchain.cmake"
        self.compiler = [str(ZIG / "zig"), "clang", "--driver-mode=g++"]
        headers = ["libcxx/include", "libcxxabi/include", "include", "libc/include/any-darwin-any"]
        self.compile_flags = [
            "--target=arm64-apple-macos",
            "-Werror=unguarded-availability",
            "-nostdinc",
            f"-isystem{STAND_IN_HEADERS}",
            *(f"-isystem{ZIG / 'lib' / name}" for name in headers),
            *(f"-D_LIBCPP_{name}={value}" for name, value in LIBCXX_CONFIGURATION.items()),
        ]
        self.link_flags = ["-fuse-ld=lld", f"--ld-path={find_tool('ld64.lld')}"]
        self._write_sdk()
        self._copy_python_headers()
        self._write_cmake_file()

    def build_module(self, output, *arguments, target="14.0", succeeds=True):
        """Compiles and links as Python modules are linked."""
        flags = [*self.compile_flags, *self.link_flags, f"-mmacosx-version-min={target}"]
        flags += ["-isysroot", self.sdk, "-std=c++17", "-bundle", "-undefined", "dynamic_lookup"]
        return run(*self.compiler, *flags, *arguments, "-o", output, succeeds=succeeds)

    def _write_sdk(self):
        # Zig's own stub names processors that LLVM's linker refuses, so only its symbols are kept.
        libsystem = (ZIG / "lib/libc/darwin/libSystem.tbd").read_text()
        symbols = set(re.findall(r"(?<=[\s'])_[\w$]+(?=[\s,'])", libsystem))
        # Xcode links the first from the compiler's own library, for @available.
        symbols |= {"___isPlatformVersionAtLeast", "dyld_stub_binder"}
        self._write_stub("usr/lib/libSystem.tbd", "/usr/lib/libSystem.B.dylib", symbols)
        self._write_stub("usr/lib/libc++.tbd", "/usr/lib/libc++.1.dylib", [])
        self._write_stub("usr/lib/libobjc.A.tbd", "/usr/lib/libobjc.A.dylib", OBJC_SYMBOLS)
        shutil.copy(self.sdk / "usr/lib/libobjc.A.tbd", self.sdk / "usr/lib/libobjc.tbd")
        for name in ("Foundation", "Metal", "CoreGraphics"):
            path = f"System/Library/Frameworks/{name}.framework/{name}"
            reexport = "/usr/lib/libobjc.A.dylib" if name == "Foundation" else None
            self._write_stub(f"{path}.tbd", f"/{path}", _declared_symbols(name), reexport)

    def _write_stub(self, path, install_name, symbols, reexport=None):
        targets = "targets: [ arm64-macos ]"
        lines = ["--- !tapi-tbd", "tbd-version: 4", targets, f"install-name: '{install_name}'"]
        if reexport:
            lines += ["reexported-libraries:", f"  - {targets}", f"    libraries: [ '{reexport}' ]"]
        if symbols:
            lines += ["exports:", f"  - {targets}", f"    symbols: {sorted(symbols)}"]
        (self.sdk / path).parent.mkdir(parents=True, exist_ok=True)
        (self.sdk / path).write_text("\n".join([*lines, "...\n"]))

    def _copy_python_headers(self):
        """This system's headers do for any 64-bit Unix, as long as the result is never run."""
        headers = Path(sysconfig.get_path("include"))
        shutil.copytree(headers, self.python_headers)
        # Debian's pyconfig.h only chooses among others, and knows no macOS.
        multiarch = sysconfig.get_config_var("MULTIARCH") or ""
        real_configuration = headers.parent / multiarch / headers.name / "pyconfig.h"
        if real_configuration.is_file():
            shutil.copy(real_configuration, self.python_headers)

    def _write_cmake_file(self):
        variables = {
            "SYSTEM_NAME": "Darwin",
            "SYSTEM_PROCESSOR": "arm64",
            "SYSTEM_VERSION": "23.0.0",
            "OSX_SYSROOT": self.sdk,
        }
        for language in ("CXX", "OBJCXX"):
            variables[f"{language}_COMPILER"] = ";".join(self.compiler)
            variables[f"{language}_FLAGS_INIT"] = shlex.join(self.compile_flags)
        for kind in ("EXE", "MODULE", "SHARED"):
            variables[f"{kind}_LINKER_FLAGS_INIT"] = shlex.join(self.link_flags)
        lines = [f"set(CMAKE_{name} [==[{value}]==])\n" for name, value in variables.items()]
        for name in ("ar", "ranlib", "strip", "install-name-tool"):
            variable, tool = name.upper().replace("-", "_"), find_tool(f"llvm-{name}")
            lines.append(f'set(CMAKE_{variable} [==[{tool}]==] CACHE FILEPATH "")\n')
        # CMake reads this variable by itself only on a Mac.
        lines.append('set(CMAKE_OSX_DEPLOYMENT_TARGET "$ENV{MACOSX_DEPLOYMENT_TARGET}")\n')
        self.cmake_file.write_text("".join(lines))


def _declared_symbols(framework):
    text = "".join(path.read_text() for path in (STAND_IN_HEADERS / framework).glob("*.h"))
    classes = re.findall(r"@interface (\w+)", text)
    functions = re.findall(r'extern "C"[^(;]*?(\w+)\(', text)
    return {f"_OBJC_CLASS_$_{name}" for name in classes} | {f"_{name}" for name in functions}
