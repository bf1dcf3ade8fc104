"""Judges a name that clang does not know: it is a mistake, or only our library lacks it."""

import re

from ..translate.reachability import SIMD_FUNCTIONS
from ..translate.source import Source
from .clang import Message
from .vocabulary import Version, first_version, may_be_in_metal, remedy_for_missing, too_new

_UNDECLARED = re.compile(
    r"(?:use of undeclared (?:identifier|template)|unknown type name|no template named"
    r"|no (?:member|type|template) named(?= '\w+' in (?:the global )?namespace)) '(\w+)'"
)
_LARGE_NAMESPACES = ("raytracing", "mpp")


def undeclared_name(message: Message) -> str | None:
    match = _UNDECLARED.match(message.text)
    return match[1] if match else None


class Undeclared:
    def __init__(self, source: Source, version: Version, *, lacks_headers: bool) -> None:
        self._version, self._lacks_headers = version, lacks_headers
        self._opens_namespace = any(
            "namespace" in (source[index - 1], source[index - 3])
            for index in source.occurrences(_LARGE_NAMESPACES)
        )

    def why_surely_missing(self, name: str) -> str | None:
        """Only for names that Metal is known to lack, at least in this version."""
        if self._lacks_headers:
            return None
        if self._version < (needed := first_version(name)):
            return too_new(f"'{name}'", needed, self._version)
        remedy = remedy_for_missing(name)
        return remedy and f"'{name}' is not declared; {remedy}"

    def may_be_apples(self, name: str) -> bool:
        if self.why_surely_missing(name):
            return False
        is_in_library = may_be_in_metal(name) and name not in SIMD_FUNCTIONS
        return is_in_library or self._lacks_headers or self._opens_namespace
