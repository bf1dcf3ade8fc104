"""What the stand-in's headers declare, read from clang's syntax tree."""

import json
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import ziglang

Node = dict[str, Any]


class Method(NamedTuple):
    owner: str
    sign: str  # "+" for a class method, else "-"
    selector: str

    def __str__(self) -> str:
        return f"{self.sign}[{self.owner} {self.selector}]"


@dataclass
class Declarations:
    """A signature is the result's type, then each parameter's, as `plain_type` spells them."""

    methods: dict[Method, list[str]] = field(default_factory=dict)
    functions: dict[str, list[str]] = field(default_factory=dict)
    retaining_functions: set[str] = field(default_factory=set)
    enum_types: dict[str, str] = field(default_factory=dict)
    enum_values: dict[tuple[str, str], int] = field(default_factory=dict)
    structs: dict[str, list[tuple[str, str]]] = field(default_factory=dict)
    block_types: dict[str, str] = field(default_factory=dict)
    protocols: set[str] = field(default_factory=set)
    parents: dict[str, str] = field(default_factory=dict)


def plain_name(name: str) -> str:
    """`MTLBuffer` and `MTL::Buffer` are both `Buffer`."""
    return re.sub(r"\b(MTL|NS)(::)?", "", name)


def plain_type(spelling: str) -> str:
    """Drops what Objective-C and metal-cpp spell differently."""
    spelling = re.sub(r"\bid<(\w+)>", r"\1*", spelling)
    spelling = re.sub(r"<.*>|\b(const|class|__strong|__autoreleasing)\b|\s", "", spelling)
    return plain_name(spelling).replace("BOOL", "bool")


def read_headers(include: Path) -> Declarations:
    zig = Path(ziglang.__path__[0])
    clang = [zig / "zig", "clang", "--target=arm64-apple-macos14.0", "-resource-dir", zig / "lib"]
    language = ["-x", "objective-c++", "-fobjc-arc", "-ffreestanding", "-nostdlibinc", "-w"]
    dump = ["-fsyntax-only", "-Xclang", "-ast-dump=json", f"-I{include}", include / "Metal/Metal.h"]
    tree = subprocess.check_output([*clang, *language, *dump])
    found = Declarations()
    _read_scope(json.loads(tree), found)
    return found


def _children(node: Node, kind: str) -> list[Node]:
    return [child for child in node.get("inner", []) if child["kind"] == kind]


def _type(node: Node, key: str = "type") -> str:
    return plain_type(node[key]["qualType"])


def _parameters(node: Node) -> list[str]:
    return [_type(parameter) for parameter in _children(node, "ParmVarDecl")]


def _read_scope(scope: Node, found: Declarations) -> None:
    previous: Node = {}
    for node in scope["inner"]:
        if node["kind"] == "LinkageSpecDecl":
            _read_scope(node, found)
        elif node.get("name", "").startswith(("MTL", "NS")):
            _read_declaration(node, previous, found)
        previous = node


def _read_declaration(node: Node, previous: Node, found: Declarations) -> None:
    kind, name = node["kind"], node["name"]
    if kind in ("ObjCInterfaceDecl", "ObjCProtocolDecl"):
        _read_class(node, found)
    elif kind == "EnumDecl":
        found.enum_types[name] = _type(node, "fixedUnderlyingType")
        for constant in _children(node, "EnumConstantDecl"):
            found.enum_values[name, constant["name"]] = _value(constant)
    elif kind == "FunctionDecl":
        result = plain_type(node["type"]["qualType"].split("(")[0])
        found.functions[name] = [result, *_parameters(node)]
        if "ns_returns_retained" in node["type"]["qualType"]:
            found.retaining_functions.add(name)
    elif kind == "TypedefDecl" and "^" in _type(node):
        found.block_types[name] = _type(node)
    elif kind == "TypedefDecl" and previous["kind"] == "CXXRecordDecl":
        members = _children(previous, "FieldDecl")
        found.structs[name] = [(_type(member), member["name"]) for member in members]


def _read_class(node: Node, found: Declarations) -> None:
    name = node["name"]
    if node["kind"] == "ObjCProtocolDecl":
        found.protocols.add(name)
        if node.get("protocols"):
            found.parents[name] = node["protocols"][0]["name"]
    elif "name" in node.get("super", {}):
        found.parents[name] = node["super"]["name"]
    # clang lists the accessors of properties among the methods.
    for method in _children(node, "ObjCMethodDecl"):
        key = Method(name, "-" if method["instance"] else "+", method["name"])
        found.methods[key] = [_type(method, "returnType"), *_parameters(method)]


def _value(node: Node) -> int:
    return int(node["value"]) if "value" in node else _value(node["inner"][0])
