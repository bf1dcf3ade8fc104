"""The file names in line markers, and C++ string literals in general."""

import os
import re

_MARKER = re.compile(r'#\s*(?:line\s+)?(\d+)\s+"((?:[^"\\]|\\.)*)"')
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|x([0-9a-fA-F]+)|(.))")
_NAMED_ESCAPES = {b"n": b"\n", b"t": b"\t", b"r": b"\r"}


def parse_line_marker(row: str) -> tuple[str, int] | None:
    """The file and line that a row such as `# 12 "a.metal" 2` gives to the row after it."""
    match = _MARKER.match(row)
    return (unescape(match[2]), int(match[1])) if match else None


def unescape(body: str) -> str:
    """The text that the inside of a string literal stands for."""

    def byte(match: re.Match[bytes]) -> bytes:
        octal, hexadecimal, other = match.groups()
        if other:
            return _NAMED_ESCAPES.get(other, other)
        return bytes([(int(octal, 8) if octal else int(hexadecimal, 16)) % 256])

    return os.fsdecode(_ESCAPE.sub(byte, os.fsencode(body)))


def quote(text: str) -> str:
    """An ASCII string literal for any text."""
    # A question mark could start a trigraph.
    plain = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\?' else f"\\{byte:03o}"
        for byte in os.fsencode(text)
    )
    return f'"{"".join(plain)}"'
