"""Reads a macOS extension module, and lists what would go wrong with it on a Mac."""

import re
import struct
from dataclasses import dataclass

from cross_tools import find_tool, run

FRAMEWORKS = {"Metal", "Foundation", "CoreGraphics"}
SYSTEM_LIBRARIES = {"libSystem.B.dylib", "libc++.1.dylib", "libobjc.A.dylib"}

#: The newest AIR and language versions that each macOS loads.
NEWEST_VERSIONS = {14: ((2, 6), (3, 1)), 15: ((2, 7), (3, 2)), 26: ((2, 8), (4, 0))}

_PYTHON_SYMBOL = re.compile(r"__?Py")
# There is no list of libc++'s exports to make a stub from, so they are told by their names: in
# namespace std or __cxxabiv1, operators new and delete, built-in types' type_info, and the C ABI.
_LIBCXX_SYMBOL = re.compile(
    r"__Z(T[ISTV])?(NK?)?(St|10__cxxabiv1)|__Z(n[wa]|d[la])|__ZTIP?K?[a-z]$"
    r"|___cxa_|___gxx_personality_v0$|___dynamic_cast$"
)


@dataclass(frozen=True)
class Metallib:
    target: tuple[int, int]
    versions: set[tuple[tuple[int, int], tuple[int, int]]]  # Of AIR and language, by function.
    kernel_names: set[str]


def embedded_metallibs(data):
    """Containers whose size field fits. The loader's own copy of the magic is followed by none."""
    for match in re.finditer(rb"MTLB\x01\x80", data):
        major, minor, _, size = struct.unpack_from("<HBBQ", data, match.start() + 12)
        if 88 < size <= len(data) - match.start():
            functions = list(_functions(data[match.start() : match.start() + size]))
            versions = (struct.unpack("<4H", tags[b"VERS"]) for tags in functions)
            yield Metallib(
                target=(major, minor),
                versions={(numbers[:2], numbers[2:]) for numbers in versions},
                kernel_names={tags[b"NAME"][:-1].decode() for tags in functions},
            )


def _functions(metallib):
    (offset,) = struct.unpack_from("<Q", metallib, 24)
    (count,) = struct.unpack_from("<I", metallib, offset)
    offset += 4
    for _ in range(count):
        tags = {}
        offset += 4
        while metallib[offset : offset + 4] != b"ENDT":
            name, length = struct.unpack_from("<4sH", metallib, offset)
            tags[name] = metallib[offset + 6 : offset + 6 + length]
            offset += 6 + length
        offset += 4
        yield tags


def version_problems(module, macos):
    """`macos` is the oldest system that the wheel's tag admits, as (14, 0)."""
    headers = run(find_tool("llvm-objdump"), "--macho", "--private-headers", module)
    major, minor = map(int, re.search(r"minos (\d+)\.(\d+)", headers).groups())
    problems = [f"the code needs macOS {major}.{minor}"] if (major, minor) > macos else []
    newest_air, newest_language = NEWEST_VERSIONS[macos[0]]
    for metallib in embedded_metallibs(module.read_bytes()):
        if metallib.target > macos:
            problems.append("the metallib needs macOS {}.{}".format(*metallib.target))
        if any(air > newest_air for air, _ in metallib.versions):
            problems.append("the AIR is too new")
        if any(language > newest_language for _, language in metallib.versions):
            problems.append("the language is too new")
    return problems


def link_problems(module):
    """A Python module links even when a library is missing, and then fails to import."""
    listing = run(find_tool("llvm-objdump"), "--macho", "--dylibs-used", module)
    linked = set(re.findall(r"([^/\s]+) \(compatibility", listing))
    problems = [f"{name} is not linked" for name in {*FRAMEWORKS, "libc++.1.dylib"} - linked]
    problems += [f"{name} is not on every Mac" for name in linked - FRAMEWORKS - SYSTEM_LIBRARIES]
    symbols = run(find_tool("llvm-nm"), "-m", "--undefined-only", module)
    problems += [
        f"nothing defines {name}"
        for name in re.findall(r"(\S+) \(dynamically looked up\)", symbols)
        if not _PYTHON_SYMBOL.match(name) and not _LIBCXX_SYMBOL.match(name)
    ]
    return sorted(problems)


def exported_symbols(module):
    return run(find_tool("llvm-nm"), "-j", "--extern-only", "--defined-only", module).split()
