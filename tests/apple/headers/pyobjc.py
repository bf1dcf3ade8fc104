"""Holds declarations to the metadata that PyObjC generates from Apple's SDK.

It has every protocol's methods, but a class's only where the runtime cannot tell their types.
"""

import ast
import contextlib
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from declarations import Declarations, Method, plain_name
from metal_cpp import differ

_ENCODINGS = {
    "void": "v",
    "bool": "Z",
    "Integer": "q",
    "UInteger": "Q",
    "uint64_t": "Q",
    "void*": "^v",
    "Error**": "^@",
    "AutoreleasedComputePipelineReflection*": "^@",
    "dispatch_data_t": "@",
}
# The metadata keeps one entry for each selector, and this one's is MTLIOCommandBuffer's.
_SHADOWED = Method("MTLCommandBuffer", "-", "status")
_FIRST_ARGUMENT = 2  # After self and the selector.


class PyObjC:
    def __init__(self, wheel: Path) -> None:
        with zipfile.ZipFile(wheel) as archive:
            text = archive.read("Metal/_metadata.py").decode()
        self.enum_values = {name: int(n) for name, n in re.findall(r"\$(\w+)@(\d+)(?=\$)", text)}
        self.methods: dict[tuple[str, str], dict[str, Any]] = {}
        self.functions: dict[str, tuple[Any, ...]] = {}
        # The file is read rather than run, since it needs the Objective-C runtime.
        for node in ast.walk(ast.parse(text)):
            match node:
                case ast.Call(ast.Name("r"), [ast.Constant(owner), ast.Constant(selector), facts]):
                    with contextlib.suppress(ValueError):  # Some depend on the processor.
                        self.methods[owner.decode(), selector.decode()] = ast.literal_eval(facts)
                case ast.Assign([ast.Name("functions")], table):
                    self.functions = ast.literal_eval(table)

    def disagreements(self, ours: Declarations) -> Iterator[str]:
        for (_, name), value in ours.enum_values.items():
            yield from differ(name, value, self.enum_values.get(name))
        for name, signature in ours.functions.items():
            encoding, *details = self.functions.get(name, (b"",))
            retains = bool(details) and details[-1]["retval"]["already_retained"]
            yield from differ(name, "".join(_encode(t, ours) for t in signature), encoding.decode())
            yield from differ(f"{name} retains", name in ours.retaining_functions, retains)
        for method, signature in ours.methods.items():
            if method.owner.startswith("MTL") and method != _SHADOWED:
                yield from self._check_method(method, signature, ours)

    def _check_method(
        self, method: Method, signature: list[str], ours: Declarations
    ) -> Iterator[str]:
        in_protocol = method.owner in ours.protocols
        facts = self.methods.get(("NSObject" if in_protocol else method.owner, method.selector))
        if facts is None:
            if in_protocol:
                yield f"{method}: Apple has no such selector"
            return
        arguments = facts.get("arguments", {})
        theirs = [facts.get("retval", {})]
        theirs += [arguments.get(_FIRST_ARGUMENT + i, {}) for i in range(len(signature) - 1)]
        for kind, fact in zip(signature, theirs, strict=True):
            if "type" in fact:
                yield from differ(method, _encode(kind, ours), fact["type"].decode())


def _encode(kind: str, ours: Declarations) -> str:
    """Objective-C's encoding of a type."""
    for name, base in ours.enum_types.items():
        if kind == plain_name(name):
            return _encode(base, ours)
    for name, members in ours.structs.items():
        if kind == plain_name(name):
            return f"{{{name}={''.join(_encode(member, ours) for member, _ in members)}}}"
    if "^" in kind or f"MTL{kind}" in ours.block_types:
        return "@?"
    return _ENCODINGS.get(kind, "@" if kind.endswith("*") else kind)
