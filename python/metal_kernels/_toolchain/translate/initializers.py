"""Rewrites the initialisers that Metal takes from C, and that g++ or NVRTC refuses."""

from collections.abc import Iterator
from dataclasses import dataclass

from .declarations import declared_name
from .source import Source
from .tokens import word_set

_BEFORE_A_VALUE = word_set("= ( [ { , ? : + - * / += -= *= /= return")
_NOT_FIELDS = word_set("static using typedef friend template static_assert enum operator")


@dataclass(frozen=True)
class _Struct:
    names: frozenset[str]
    fields: dict[str, range]  # In order, each with its default value, which may be empty.


def remove_designators(source: Source) -> None:
    """Turns `{.c = 1, .a = 2}` into `{2, {}, 1}`, if it is clear which struct is meant."""
    braces = [brace for brace in source.occurrences(("{",)) if source[brace + 1] == "."]
    structs = list(_structs(source)) if braces else []
    # From the last, so that a nested list is done before it moves.
    for brace in reversed(braces):
        if source.is_erased(brace):
            continue
        parts = filter(None, source.split(source.inside(brace)))
        given = {source[part.start + 1]: part for part in parts}
        if any(source[part.start + 2] not in ("=", "{") for part in given.values()):
            continue
        fitting = [struct for struct in structs if given.keys() <= struct.fields.keys()]
        nearby = source.texts(range(max(brace - 3, 0), brace))
        named = [struct for struct in fitting if not struct.names.isdisjoint(nearby)]
        lists = {_in_order(source, struct, given) for struct in named or fitting}
        if len(lists) == 1:
            source.erase(source.inside(brace))
            source.replace(brace + 1, lists.pop())


def _in_order(source: Source, struct: _Struct, given: dict[str, range]) -> str:
    names = list(struct.fields)
    values = []
    for name in names[: 1 + max(map(names.index, given))]:
        value = range(given[name].start + 2, given[name].stop) if name in given else None
        value = value or struct.fields[name]
        start = value.start + (source[value.start] == "=")
        values.append(source.edited(range(start, value.stop)) if value else "{}")
    return ", ".join(values)


def _structs(source: Source) -> Iterator[_Struct]:
    """Those in functions too."""
    for key in source.occurrences(("struct", "class")):
        body = source.find(range(key, len(source)), ("{", ";", ">", ",", ")", ":"))
        if body is not None and source[body] == "{":
            names = frozenset({source[body - 1], source[source.skip(body)]} - {";", "struct"})
            yield _Struct(names, dict(_fields(source, body)))


def _fields(source: Source, body: int) -> Iterator[tuple[str, range]]:
    start = body + 1
    for index in source.walk(source.inside(body)):
        statement = range(start, index)
        mark = source.find(statement, ("=", "("))
        is_method = mark is not None and source[mark] == "(" and source[mark - 1] != "alignas"
        if source[index] == ";" and not is_method and source.find(statement, _NOT_FIELDS) is None:
            yield from _declarators(source, statement)
        if source[index] == ";" or (source[index] == "{" and is_method):
            start = source.skip(index)
        elif source[index] == ":" and len(statement) == 1:
            start = index + 1


def _declarators(source: Source, statement: range) -> Iterator[tuple[str, range]]:
    for part in source.split(statement):
        is_first = part.start == statement.start
        name = declared_name(source, part) if is_first else next(filter(source.is_word, part), None)
        if name is not None:
            value = source.find(range(name, part.stop), ("=", "{")) or part.stop
            yield source[name], range(value, part.stop)


def expand_range_designators(source: Source) -> None:
    """Turns a local `T a[N] = {[0 ... N - 1] = x};` into a loop. Only clang has that form."""
    for dots in source.occurrences(("...",)):
        bracket = dots
        while bracket > 0 and source[bracket - 1] not in ("[", "(", "{", ";"):
            bracket = min(bracket - 1, source.partner(bracket - 1))
        bracket -= 1
        brace, close = bracket - 1, source.partner(bracket)
        end = source.partner(brace)
        shape = [source[index] for index in (brace - 2, brace - 1, brace, bracket, close + 1)]
        if shape == ["]", "=", "{", "[", "="] and source[end + 1] == ";":
            name = source[source.partner(brace - 2) - 1]
            source.replace(brace, "{};")
            source.replace(bracket, f" ::mk_impl::fill({name}, ")
            for index, text in ((dots, ","), (close, ""), (close + 1, ","), (end, ")")):
                source.replace(index, text)


def rewrite_compound_literals(source: Source) -> None:
    """Turns `(T){1, 2}` into `T{1, 2}`."""
    for brace in source.occurrences(("{",)):
        opener = source.partner(brace - 1)
        is_value = source[opener - 1] in _BEFORE_A_VALUE and source[opener - 2] != "operator"
        if source[brace - 1] == ")" and is_value and source[brace - 2] != "]":
            keys = source.occurrences(("struct", "union"), source.inside(opener))
            for index in (opener, *keys, brace - 1):
                source.replace(index, "")
