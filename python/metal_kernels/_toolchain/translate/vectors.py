"""Makes vectors, which are classes here, act as the built-in types they are in Metal."""

import re
from collections.abc import Iterator

from .declarations import Declaration, Form, declared_name, function_bodies
from .source import Source
from .tokens import word_set

_VECTOR = re.compile(r"(?:packed_)?(?:bool|u?char|u?short|u?int|u?long|half|b?float)([34])")
_SIZED_TEMPLATES = word_set("vec packed_vec matrix")
_OTHER_INTEGERS = word_set("uint ushort short ulong long unsigned size_t uint32_t uint16_t")
_PLAIN_WORDS = word_set(
    """bool char uchar short ushort int uint long ulong float signed unsigned const volatile int8_t
    uint8_t int16_t uint16_t int32_t uint32_t int64_t uint64_t"""
)


def pad_vector_lists(source: Source) -> None:
    """`uint4 v = {a, b, c}` fills the last lane with zero, where `uint4(a, b, c)` is an error."""
    for brace in source.occurrences(("{",)):
        name = brace - 1 - (source[brace - 1] == "=")
        vector = _VECTOR.fullmatch(source[name]) or _VECTOR.fullmatch(source[name - 1])
        if vector and source.is_word(name):
            parts = [part for part in source.split(source.inside(brace)) if part]
            if 1 < len(parts) < int(vector[1]) and not source.occurrences((";",), parts[-1]):
                source.append(brace, "::mk_impl::ZeroTheRest(), ")


def deduce_lane_counts(source: Source, declarations: list[Declaration]) -> None:
    """Metal deduces the N of `vec<T, N>` whatever N's type is. C++ needs it to be an int."""
    for declaration in declarations:
        if declaration.template is None:
            continue
        if declaration.parameters is not None:
            pattern = source.inside(declaration.parameters)
        else:
            pattern = range(declaration.head, declaration.body or declaration.head)
        counts = {
            source[part.start]
            for name in source.occurrences(_SIZED_TEMPLATES, pattern)
            for part in source.split(source.inside(name + 1))[1:]
        }
        for part in source.split(source.inside(declaration.template)):
            is_count = len(part) == 2 and source[part.start + 1] in counts
            if is_count and source[part.start] in _OTHER_INTEGERS:
                source.replace(part.start, "int")
                _keep_type(source, declarations, declaration, parameter=part)


def _keep_type(
    source: Source, declarations: list[Declaration], template: Declaration, parameter: range
) -> None:
    """In code the count has the type that was written, which decides how arithmetic wraps."""
    written, name = source.texts(parameter)
    for _, body in function_bodies([item for item in declarations if item.head in template.span]):
        for use in source.occurrences((name,), source.inside(body)):
            if source[use - 1] not in (".", "->", "::") and not source.is_erased(use):
                source.replace(use, f" static_cast<{written}>({name})")


def allow_in_anonymous_structs(source: Source, declarations: list[Declaration]) -> None:
    """g++ refuses a half or a vector in an anonymous struct, unless its type is dependent.

    So the class around it becomes a template, and its name an alias.
    """
    for outer in declarations:
        if outer.form is not Form.CLASS or outer.owner or outer.template or outer.body is None:
            continue
        types = list(_anonymous_member_types(source, outer.body))
        is_typedef = source[outer.head] == "typedef"
        key, end = outer.head + is_typedef, source.partner(outer.body)
        if not types or not (is_typedef or source[end + 1] == ";"):
            continue
        for span in types:
            source.wrap(span, " ::mk_impl::Dependent<mk_unused, ", "> ")
        holder, aliases = f"mk_holder_{key}", ""
        if outer.name is None or outer.name == key:
            source.append(outer.body - 1, f" {holder}")
        else:
            for use in source.occurrences((source[outer.name],), range(key, end)):
                source.replace(use, holder)
            aliases = f" using {source[outer.name]} = {holder}<>;"
        source.erase(range(outer.head, key))
        source.replace(key, f"template <typename mk_unused = void> {source[key]}")
        source.append(end, f";{aliases} typedef {holder}<>" if is_typedef else f";{aliases}")


def _anonymous_member_types(source: Source, body: int) -> Iterator[range]:
    for key in source.occurrences(("struct",), source.inside(body)):
        if source[key + 1] != "{" or source[source.skip(key + 1)] != ";":
            continue
        start = key + 2
        for index in source.walk(source.inside(key + 1)):
            if source[index] == ";":
                name = declared_name(source, range(start, index))
                if name is not None and not _PLAIN_WORDS.issuperset(
                    source.texts(range(start, name))
                ):
                    yield range(start, name)
                start = index + 1
