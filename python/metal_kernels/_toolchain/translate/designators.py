"""Rewrites designated initialisers as plain lists: NVRTC has none, and g++ wants them in order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from .declarations import QUALIFIERS, SPECIFIERS_WITH_ARGUMENTS, declared_name
from .source import Source
from .tokens import word_set

_NOT_FIELDS = word_set("static using typedef friend template static_assert")
_TYPE_KEYS = word_set("struct class union enum")


@dataclass(frozen=True)
class _Struct:
    names: frozenset[str]
    fields: dict[str, range]  # In order, each with its default value, which may be empty.
    unplaced: set[str]  # Members that no place in a list stands for, as in a union.

    def has(self, members: Iterable[str]) -> bool:
        return all(name in self.fields or name in self.unplaced for name in members)


def remove_designators(source: Source) -> None:
    """Turns `{.c = 1, .a = 2}` into `{2, {}, 1}`, if it is clear which struct is meant.

    Any other list is left to the compiler, which either takes it rightly or refuses it.
    """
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
        fitting = [struct for struct in structs if struct.has(given)]
        nearby = source.texts(range(max(brace - 3, 0), brace))
        named = [struct for struct in fitting if not struct.names.isdisjoint(nearby)]
        lists = {_in_order(source, struct, given) for struct in named or fitting}
        if len(lists) == 1 and (values := lists.pop()):
            source.erase(source.inside(brace))
            source.replace(brace + 1, values)


def _in_order(source: Source, struct: _Struct, given: dict[str, range]) -> str | None:
    """None if no plain list means the same."""
    if not struct.unplaced.isdisjoint(given):
        return None
    names = list(struct.fields)
    values = []
    for name in names[: 1 + max(map(names.index, given))]:
        value = struct.fields[name]
        if name in given:
            value = range(given[name].start + 2, given[name].stop)
        elif source.occurrences({"this", *names, *struct.unplaced}, value):
            return None  # Outside the struct, its default would name something else.
        start = value.start + (source[value.start] == "=")
        values.append(source.edited(range(start, value.stop)) if value else "{}")
    return ", ".join(values)


def _structs(source: Source) -> Iterator[_Struct]:
    """Those in functions too."""
    for key in source.occurrences(("struct", "class", "union")):
        body = source.find(range(key, len(source)), ("{", ";", ">", ",", ")", ":"))
        has_base = body is not None and source[body] == ":"
        if has_base:
            body = source.find(range(key, len(source)), ("{", ";"))
        if body is None or source[body] != "{":
            continue
        name = source.find(range(key, body), (":",)) or body
        names = frozenset({source[name - 1], source[source.skip(body)]} - {";", source[key]})
        fields, unplaced = _members(source, body)
        if has_base or source[key] == "union":
            # A list sets a union's first member, and starts with a struct's bases.
            placed = {} if has_base else dict(islice(fields.items(), 1))
            fields, unplaced = placed, {*fields, *unplaced} - placed.keys()
        yield _Struct(names, fields, unplaced)


def _members(source: Source, body: int) -> tuple[dict[str, range], set[str]]:
    """A struct's fields, and the members of those that are anonymous structs or unions."""
    fields: dict[str, range] = {}
    unplaced: set[str] = set()
    for statement in _field_statements(source, body):
        key, brace = source.find(statement, _TYPE_KEYS), source.find(statement, ("=", "{"))
        if key is None or brace is None or not _defines_type(source, key, brace):
            fields.update(_declarators(source, statement, has_type=True))
            continue
        after = range(source.skip(brace), statement.stop)
        declared = dict(_declarators(source, after, has_type=False))
        fields.update(declared)
        if not declared and source[key] != "enum" and not _words(source, range(key + 1, brace)):
            fields[f"anonymous {brace}"] = range(0)
            unplaced.update(*_members(source, brace))
    return fields, unplaced


def _defines_type(source: Source, key: int, brace: int) -> bool:
    """False for `struct Point origin{1, 2}`."""
    head = range(key, source.find(range(key, brace), (":",)) or brace)
    return source[brace] == "{" and declared_name(source, head) is None


def _field_statements(source: Source, body: int) -> Iterator[range]:
    start = body + 1
    for index in source.walk(source.inside(body)):
        statement = range(start, index)
        if source[index] == ";":
            if not _is_method(source, statement) and source.find(statement, _NOT_FIELDS) is None:
                yield statement
            start = index + 1
        elif source[index] == "{" and _is_method(source, statement):
            start = source.skip(index)
        elif source[index] == ":" and len(statement) == 1:
            start = index + 1


def _is_method(source: Source, statement: range) -> bool:
    for index in source.walk(statement):
        if source[index] in ("operator", "="):
            return source[index] == "operator"
        if source[index] == "(" and source[index - 1] not in SPECIFIERS_WITH_ARGUMENTS:
            return source[index + 1] not in ("*", "&")
    return False


def _declarators(source: Source, span: range, *, has_type: bool) -> Iterator[tuple[str, range]]:
    for part in source.split(span):
        if has_type and part.start == span.start:
            name = declared_name(source, part)
        else:
            name = next(iter(_words(source, part)), None)
        if name is not None:
            value = source.find(range(name, part.stop), ("=", "{")) or part.stop
            yield source[name], range(value, part.stop)


def _words(source: Source, span: range) -> list[int]:
    """The outermost that may be names."""
    words = filter(source.is_word, source.walk(span))
    return [word for word in words if source[word] not in QUALIFIERS | SPECIFIERS_WITH_ARGUMENTS]
