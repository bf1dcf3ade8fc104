"""Drops declarations that differed from an earlier one only by address space."""

from collections.abc import Iterator

from .declarations import ADDRESS_SPACES, Declaration, Form, declared_name
from .source import Source

_Words = tuple[str, ...]


def drop_duplicates(source: Source, declarations: list[Declaration]) -> None:
    """Runs after address spaces are erased. Duplicates must agree, as only one can stay."""
    for first, duplicate in find_duplicates(source, declarations):
        if _definition(source, first) != _definition(source, duplicate):
            other = source.tokens[first.head]
            raise source.tokens[duplicate.head].error(
                f"this differs from the declaration at {other.file}:{other.line} only by address "
                "space, but its body differs too. The CPU and CUDA cannot tell address spaces "
                "apart; give the two different names"
            )
        source.erase(duplicate.span)


def find_duplicates(
    source: Source, declarations: list[Declaration]
) -> Iterator[tuple[Declaration, Declaration]]:
    """Each duplicate, after the declaration that it repeats."""
    first_with: dict[object, Declaration] = {}
    for declaration in declarations:
        if not _can_be_duplicate(source, declaration):
            continue
        names = _parameter_names(source, declaration)
        signature = _signature(declaration)
        owner = declaration.owner.span if declaration.owner else None
        key = (declaration.namespace, owner, _normalized(source, signature, names))
        first = first_with.setdefault(key, declaration)
        # A true redefinition is left for the compiler to report.
        if _spaces(source, _signature(first)) != _spaces(source, signature):
            yield first, declaration


def _can_be_duplicate(source: Source, declaration: Declaration) -> bool:
    if source.is_erased(declaration.span.stop - 1):
        return False
    if declaration.form is Form.FUNCTION:
        return declaration.body is not None or declaration.owner is not None
    return declaration.form is Form.CLASS and declaration.template is not None


def _signature(declaration: Declaration) -> range:
    return range(declaration.span.start, declaration.body or declaration.span.stop)


def _spaces(source: Source, span: range) -> list[tuple[int, str]]:
    return [
        (index - span.start, source[index]) for index in source.occurrences(ADDRESS_SPACES, span)
    ]


def _definition(source: Source, declaration: Declaration) -> _Words:
    names = _parameter_names(source, declaration)
    body = range(_signature(declaration).stop, declaration.span.stop)
    return _normalized(source, body, names)


def _parameter_names(source: Source, declaration: Declaration) -> dict[str, str]:
    """Numbers the parameters, since their names make no difference."""
    parts = (
        []
        if declaration.parameters is None
        else source.split(source.inside(declaration.parameters))
    )
    names = [declared_name(source, part) for part in parts]
    return {source[name]: f"#{number}" for number, name in enumerate(names) if name is not None}


def _normalized(source: Source, span: range, names: dict[str, str]) -> _Words:
    """The edited words, with `const` moved to the front of each run of words."""
    words: list[str] = []
    run_start = 0
    for index in span:
        text = source.edited([index]) if source[index] == "constant" else source[index]
        if source.is_erased(index):
            continue
        if text == "const":
            words.insert(run_start, text)
            continue
        words.append(names.get(text, text))
        if not source.is_word(index) and text != "::" and not _is_angle_bracket(source, index):
            run_start = len(words)
    return tuple(words)


def _is_angle_bracket(source: Source, index: int) -> bool:
    return source[index] in "<>" and source.partner(index) != index
