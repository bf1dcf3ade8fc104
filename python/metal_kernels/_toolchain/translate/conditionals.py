"""Finds `c ? a : b` expressions, and lets their arms mix half with other types."""

from dataclasses import dataclass

from .declarations import Declaration, function_bodies
from .source import Source
from .tokens import Kind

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
        colon = _arm_end(source, question + 1, stops_at_comma=False)
        stop = _arm_end(source, colon + 1, stops_at_comma=True)
        arms = (range(question + 1, colon), range(colon + 1, stop))
        if source[colon] == ":" and all(arms):
            found.append(Conditional(range(_condition_start(source, question), stop), arms))
    return sorted(found, key=lambda conditional: len(conditional.span))


def unify_half_arms(source: Source, declarations: list[Declaration]) -> None:
    """As classes, half and float convert both ways, which `?:` finds ambiguous.

    The markers put in here are the left operands of commas that stdlib/support/conditional.h
    overloads for 16-bit floats. For any other type the comma is the built-in one, and does nothing.
    """
    if not any(map(_hints_at_half, {token.text for token in source.tokens})):
        return
    for _, body in function_bodies(declarations):
        for conditional in find_conditionals(source, source.inside(body)):
            # After a comma, 0 would no longer be a null pointer.
            arms = [arm for arm in conditional.arms if not _is_plain_literal(source, arm)]
            for arm in arms:
                source.wrap(arm, "(::mk_impl::Arm(), ", ")")
            if arms:
                source.wrap(conditional.span, " (::mk_impl::Chosen(), ", ")")


def _hints_at_half(text: str) -> bool:
    is_literal = text[0] in "0123456789." and text.lower().endswith(("h", "bf"))
    return is_literal or "half" in text or "bfloat" in text


def _is_plain_literal(source: Source, arm: range) -> bool:
    token = source.tokens[arm.start]
    is_literal = token.kind is Kind.NUMBER or token.text in ("true", "false", "nullptr")
    return len(arm) == 1 and is_literal and not _hints_at_half(token.text)


def _arm_end(source: Source, start: int, *, stops_at_comma: bool) -> int:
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
