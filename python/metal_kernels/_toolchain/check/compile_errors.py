"""Compiles the source as plain C++, and judges which of clang's complaints Apple's would share."""

import re
from collections.abc import Iterator, Sequence

from ..translate.declarations import Declaration, Form
from ..translate.reachability import SIMD_FUNCTIONS, Reachability
from ..translate.source import Source
from .clang import TOKEN_FILE, Message, compile_text
from .dialects import as_cpp
from .findings import Finding, error, warning
from .undeclared import Undeclared, undeclared_name
from .vocabulary import VECTOR_TYPES, Version, may_be_in_metal

# Apple's -Wall -Wextra, less what the rewriting sets off: it changes the layout, hides macros,
# and puts kernels where nothing else could call them.
_WARNINGS = (
    *("-Wall", "-Wextra", "-Wno-unused-function", "-Wno-unused-const-variable"),
    *("-Wno-unused-template", "-Wno-unused-member-function", "-Wno-unneeded-internal-declaration"),
    *("-Wno-undefined-internal", "-Wno-misleading-indentation", "-Wno-empty-body"),
    *("-Wno-null-dereference", "-Wno-parentheses-equality", "-Wno-unused-value"),
    *("-Wno-unknown-warning-option", "-Wno-duplicate-decl-specifier", "-Wno-ignored-qualifiers"),
    *("-Wno-missing-braces", "-Wno-c99-designator", "-Wno-reorder-init-list"),
)
# Complaints that do not depend on how faithful our library is.
_TRUSTED = re.compile(
    r"expected (?:expression|'[;)\]}(]'|unqualified-id)|extraneous |invalid (?:digit|suffix)"
    r"|read-only variable is not assignable|cannot assign to variable '\w+' with const-qualified"
    r"|default initialization of an object of const type 'const (?:u?int|float|bool)'"
    r"|'(?:break|continue|case|default)' statement not in|duplicate case value"
    r"|redefinition of parameter|(?:non-)?void function '\w+' should (?:not )?return a value"
    r"|invalid operands to binary expression \('(?:const )?float' and '(?:const )?(?:float|u?int)'"
    r"|array subscript is not an integer|subscripted value is not an array"
    r"|static assertion failed.*(?:as_type needs|swizzle|a vector has|Metal has atomics)"
)
_CONVERSION = re.compile(r"no viable (?:conversion|overloaded '=')|invalid operands to binary")
_NOT_SHARED = re.compile(r"EnableIf<false, (?:packed_)?(bool|bfloat|u?long)([234]?)>")
_QUOTED_TYPE = re.compile(r"'(?:const )?([^']+)'(?: \(aka '(?:const )?([^']+)'\))?")


def compile_errors(
    source: Source,
    declarations: list[Declaration],
    version: Version,
    clang: Sequence[str],
    undeclared: Undeclared,
) -> Iterator[Finding]:
    later_cpp = ["-Wpre-c++17-compat"] if version < (4, 0) else []
    flags = ["-x", "c++", "-std=c++17", *_WARNINGS, *later_cpp]
    messages = compile_text(clang, as_cpp(source.copy(), declarations, version), flags)
    # What is missing at the end is reported after the last token.
    located = [
        (min(message.index, len(source) - 1), message, undeclared_name(message))
        for message in messages
        if message.index is not None
    ]
    uncovered = [
        (index, name) for index, _, name in located if name and undeclared.may_be_apples(name)
    ]
    for index, first in uncovered[:1]:
        yield warning(
            index, f"the checker's library lacks '{first}', so its uses are partly checked"
        )
    unchecked = _tokens_that_depend_on({name for _, name in uncovered}, source, declarations)
    unchecked.update(index for index, _ in uncovered)
    reported = {index for index, _, _ in located}
    lost_declarations = bool(uncovered)
    for index, message, name in located:
        # A declaration that our library made fail leaves its name unknown from there on.
        is_unknown = name is not None or message.text.startswith("no member named")
        if lost_declarations and is_unknown and _may_be_declared(source, index, reported):
            continue
        if name and (reason := undeclared.why_surely_missing(name)):
            yield error(index, reason)
        elif index not in unchecked:
            found = _judge(message, index, source, declarations)
            lost_declarations |= found.severity != message.level
            yield found


def _may_be_declared(source: Source, use: int, reported: set[int]) -> bool:
    """Whether the name first appears somewhere that clang has no complaint about."""
    return source.texts(range(use + 1)).index(source[use]) not in reported


def _tokens_that_depend_on(
    names: set[str], source: Source, declarations: list[Declaration]
) -> set[int]:
    """After a name that it does not know, clang's complaints mean nothing."""
    if not names:
        return set()
    names = Reachability(source, declarations).names_leading_to(names) - {"operator"}
    outermost = (item.span for item in declarations if item.owner is None)
    spans = (span for span in outermost if not names.isdisjoint(source.texts(span)))
    return {index for span in spans for index in span}


def _judge(
    message: Message, index: int, source: Source, declarations: list[Declaration]
) -> Finding:
    text = message.text
    if message.level == "warning":
        return warning(index, text)
    if name := undeclared_name(message):
        remedy = "check its spelling, and write 'metal::' or 'using namespace metal;' if needed"
        return error(index, f"'{name}' is not declared; {remedy}")
    if reason := _refused_call(message) or _illegal_conversion(message, source[index]):
        return error(index, reason)
    if _TRUSTED.match(text) or _is_about_own_names(message, index, source, declarations):
        return error(index, re.sub(r"static assertion failed.*': ", "", text))
    return warning(index, f"{text} (as C++, against the CPU's library)")


def _refused_call(message: Message) -> str | None:
    if not message.text.startswith("no matching function for call"):
        return None
    name, reasons = message.text.split("'")[1], [note.text for note in message.candidates]
    refused = next(filter(None, map(_NOT_SHARED.search, reasons)), None)
    # Metal deduces the N of `vec<T, N>` whatever N's type, so it may choose another template.
    if name in SIMD_FUNCTIONS and refused and not (refused[2] and message.causes):
        remedy = {"bool": "ushort", "bfloat": "float"}.get(refused[1], "uint2 with as_type")
        return f"'{name}' does not take {refused[1]} values in Metal; convert them to {remedy}"
    is_own = all(note.file == TOKEN_FILE for note in message.candidates)
    if reasons and is_own and all(" provided" in reason for reason in reasons):
        return None if may_be_in_metal(name) else f"'{name}' {reasons[0].partition(': ')[2]}"
    return None


def _is_about_own_names(
    message: Message, index: int, source: Source, declarations: list[Declaration]
) -> bool:
    if match := re.match(r"no member named '\w+' in '(?:const )?(\w+)'", message.text):
        classes = (item.name for item in declarations if item.form is Form.CLASS)
        return match[1] in {source[name] for name in classes if name is not None}
    is_variable = source[index + 1] in ("=", ";", "[")
    is_own = all(note.file == TOKEN_FILE for note in message.notes)
    return message.text.startswith("redefinition of '") and is_variable and is_own


def _illegal_conversion(message: Message, token: str) -> str | None:
    # A shift's two sides need not have the same type.
    if not _CONVERSION.match(message.text) or token in ("<<", "<<=", ">", "&&", "||"):
        return None
    text = message.text
    if "overloaded '='" in text:
        text = next(
            (note.text for note in message.candidates if "conversion from" in note.text), ""
        )
    types = [actual or written for written, actual in _QUOTED_TYPE.findall(text)]
    if len(types) != 2:
        return None
    first, second = (name.removeprefix("packed_") for name in types)
    if first != second and VECTOR_TYPES.issuperset(types):
        return f"{first} and {second} do not convert implicitly; write a cast such as {second}(...)"
    if first in ("float", "half") and second == "bfloat" and "conversion" in text:
        return f"{first} does not convert to bfloat implicitly; write bfloat(...)"
    return None
