"""Small passes over things that MSL spells differently from C++."""

import re

from .declarations import QUALIFIERS, Declaration, Form
from .source import Source
from .tokens import Kind, tokenize, word_set

# The library and the user's code share this namespace, which hides CUDA's own names.
ROOT_NAMESPACE = "mk_msl"

_REAL_LITERAL = re.compile(
    r"""( 0x[\da-f'.]+p[+-]?\d+ | [\d']*\.[\d']*(?:e[+-]?\d+)? | [\d']+e[+-]?\d+ ) (f|h|bf|)""",
    re.VERBOSE | re.IGNORECASE,
)
_LITERAL_TYPES = {"h": "::mk_impl::half", "bf": "::mk_impl::bfloat"}
_LIBRARY_TEMPLATES = word_set("numeric_limits _numeric_limits_impl")
_WORDS_BEFORE_A_NAME = QUALIFIERS | word_set(
    """return else case do using namespace typename typedef static inline constexpr struct class
    public private protected sizeof kernel friend extern"""
)


def rewrite_literals(source: Source) -> None:
    """Metal has no double, so `1.0` is a float. `1.0h` and `1.0bf` become constructor calls."""
    for index, token in enumerate(source.tokens):
        if token.kind is Kind.NUMBER and (match := _REAL_LITERAL.fullmatch(token.text)):
            digits, suffix = match.groups()
            if type_name := _LITERAL_TYPES.get(suffix.lower()):
                source.replace(index, f" {type_name}({digits}f)")
            elif not suffix:
                source.replace(index, f"{digits}f")


def make_char_signed(source: Source) -> None:
    """A plain `char` is signed in Metal, but not on every processor."""
    for index in source.occurrences(("char",)):
        if {source[index - 1], source[index + 1]}.isdisjoint(("signed", "unsigned")):
            source.replace(index, "mk_char")


def redirect_global_names(source: Source) -> None:
    """Points a leading `::` at the namespace that stands in for the global one."""
    for index in source.occurrences(("::",)):
        if not _continues_a_name(source, index):
            source.replace(index, f"::{ROOT_NAMESPACE}::")


def _continues_a_name(source: Source, colons: int) -> bool:
    before = colons - 1
    if source[before] == ")":
        return source[source.partner(before) - 1] == "decltype"
    if source[before] == ">":
        if source[source.partner(before) - 1] == "template":
            return False
        return source.partner(before) != before or not source.tokens[colons].space
    return source.is_word(before) and source[before] not in _WORDS_BEFORE_A_NAME


def rewrite_pragmas(source: Source) -> None:
    """Turns unrolling hints into macros that each target defines, and drops other hints."""
    for index, token in enumerate(source.tokens):
        if token.kind is not Kind.PRAGMA:
            continue
        words = [word.text for word in tokenize(token.text[1:]) if word.text not in "()"]
        if words[:1] == ["pack"]:
            source.replace(index, f'_Pragma("{token.text[1:]}") ')
        elif source[index + 1] in ("for", "while", "do"):
            source.replace(index, _unroll_macro(words))
        else:
            source.replace(index, "")


def _unroll_macro(words: list[str]) -> str:
    match words[2:] if words[:2] == ["clang", "loop"] else words:
        case ["nounroll"] | ["unroll", "disable", *_]:
            return "MK_UNROLL_BY(1) "
        case ["unroll"] | ["unroll", "full" | "enable", *_]:
            return "MK_UNROLL "
        # Any other count may name a macro, which g++ leaves unexpanded in a pragma.
        case ["unroll" | "unroll_count", count] if count.isdecimal():
            return f"MK_UNROLL_BY({count}) "
    return ""


def overload_member_specializations(source: Source, declarations: list[Declaration]) -> None:
    """g++ refuses `template <>` on a method in its class. A plain overload is chosen as well."""
    for member in declarations:
        if member.owner is None or member.template is None or member.name is None:
            continue
        if member.parameters is not None and not source.inside(member.template):
            source.erase(range(member.span.start, member.head))
            if source[member.name + 1] == "<" and source[member.name] != "operator":
                source.erase(range(member.name + 1, member.parameters))


def qualify_library_specializations(source: Source, declarations: list[Declaration]) -> None:
    """Only clang lets `struct numeric_limits<T>` find its template through a using-directive."""
    own: set[str] = set()
    for item in declarations:
        if item.form is not Form.CLASS or item.name is None or item.namespace or item.owner:
            continue
        name = source[item.name]
        if source[item.name + 1] != "<":
            own.add(name)
        elif name in _LIBRARY_TEMPLATES - own and source[item.name - 1] != "::":
            source.replace(item.name, f"metal::{name}")
