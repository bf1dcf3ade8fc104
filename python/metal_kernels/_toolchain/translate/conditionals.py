"""Finds `c ? a : b` expressions."""

from dataclasses import dataclass

from .source import Source

_STARTERS = frozenset(
    {",", ";", "?", ":", "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<="}
    | {"return", "else", "do", "case", ""}
)
_STATEMENT_HEADS = frozenset({"if", "for", "while", "switch", "constexpr"})


@dataclass(frozen=True)
class Conditional:
    span: range
    arms: tuple[range, range]


def find_conditionals(source: Source, span: range) -> list[Conditional]:
    """Inner ones come before those that they are part of."""
    found = []
    for question in source.occurrences(("?",), span):
        colon = expression_end(source, question + 1, stops_at_comma=False)
        stop = expression_end(source, colon + 1, stops_at_comma=True)
        arms = (range(question + 1, colon), range(colon + 1, stop))
        if source[colon] == ":" and all(arms):
            found.append(Conditional(range(_condition_start(source, question), stop), arms))
    return sorted(found, key=lambda conditional: len(conditional.span))


def expression_end(source: Source, start: int, *, stops_at_comma: bool) -> int:
    open_questions = 0
    for index in source.walk(range(start, len(source))):
        text = source[index]
        if text == ";" or source.partner(index) < index:
            return index
        if not open_questions and (text == ":" or (text == "," and stops_at_comma)):
            return index
        open_questions += (text == "?") - (text == ":")
    return len(source)


def _condition_start(source: Source, question: int) -> int:
    start = question
    while not _precedes_expression(source, start - 1):
        start = source.partner(start - 1)
    return start


def _precedes_expression(source: Source, index: int) -> bool:
    text, partner = source[index], source.partner(index)
    if text in _STARTERS or partner > index or (text, source[index - 1]) == (">=", ">"):
        return True
    if text == ")":
        return source[partner - 1] in _STATEMENT_HEADS
    if text == "}":
        # The end of a block, unless it is the end of a value such as `T{1}`.
        follows_type = source.is_word(partner - 1) or source[partner - 1] == ">"
        return not follows_type or source[partner - 1] in _STARTERS
    return False
