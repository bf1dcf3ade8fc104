"""Has the sanitizer check the indices of named arrays.

Addresses alone do not show an index that runs into the next row of a threadgroup array, or out of
a thread's own array. The compilers call no hook at all for a read of a constant table.
"""

from collections.abc import Iterator

from .declarations import Declaration, Form, function_bodies
from .scopes import Scopes
from .source import Source
from .threadgroup import threadgroup_variables, threadgroup_words

_BEFORE_AN_EXPRESSION = ("return", "else", "do")
# A member or a qualified name is another variable, and an address may be one past the end.
_NOT_CHECKED_AFTER = (".", "->", "::", "&")


def check_subscripts(source: Source, declarations: list[Declaration]) -> None:
    """Runs after threadgroup variables are rewritten. The C++ compiler decides what is an array."""
    tables = {
        source[item.name]
        for item in declarations
        if item.form is Form.OTHER and item.name is not None and _is_subscripted(source, item.name)
    }
    uses_of_tables = set(Scopes(source, declarations).uses(tables))
    words = threadgroup_words(source)
    for body in {body for _, body in function_bodies(declarations)}:
        shared = {name for name, _ in threadgroup_variables(source, body, words)}
        uses = uses_of_tables.intersection(source.inside(body))
        for name in uses.union(_uses_of_own_arrays(source, body, shared, set())):
            if source[name - 1] not in _NOT_CHECKED_AFTER and not source.is_erased(name):
                _check(source, name)


def _uses_of_own_arrays(
    source: Source, block: int, shared: set[int], outer: set[str]
) -> Iterator[int]:
    visible, index = set(outer), block + 1
    while index < source.partner(block):
        if source[index] == "{":
            yield from _uses_of_own_arrays(source, index, shared, visible)
            index = source.partner(index)
        elif source.is_word(index) and _is_subscripted(source, index):
            if index in shared or _follows_a_type(source, index):
                visible.add(source[index])
            elif source[index] in visible:
                yield index
        index += 1


def _follows_a_type(source: Source, name: int) -> bool:
    if source[name - 1] == ">":
        return source.partner(name - 1) != name - 1
    return source.is_word(name - 1) and source[name - 1] not in _BEFORE_AN_EXPRESSION


def _is_subscripted(source: Source, index: int) -> bool:
    return source[index + 1] == "[" and not source.is_attribute(index + 1)


def _check(source: Source, name: int) -> None:
    last, axis = name, 0
    while _is_subscripted(source, last) and (subscript := source.inside(last + 1)):
        call = f"::mk_checked_index<decltype({source[name]}), {axis}>(("
        source.wrap(subscript, call, f'), "{source[name]}")')
        last, axis = subscript.stop, axis + 1
