"""Puts designated initialisers in the order that g++ and NVRTC insist on."""

from .declarations import Declaration, Form
from .source import Source


def order_designators(source: Source, declarations: list[Declaration]) -> None:
    """Sorts `{.b = 1, .a = 2}`, if the structs that have all those members agree on their order."""
    braces = [brace for brace in source.occurrences(("{",)) if source[brace + 1] == "."]
    if not braces:
        return
    classes = [item.body for item in declarations if item.form is Form.CLASS and item.body]
    members = [[source[index] for index in source.walk(source.inside(body))] for body in classes]
    # From the last, so that a nested list is in order before it moves.
    for brace in reversed(braces):
        parts = {
            source[part.start + 1]: part for part in source.split(source.inside(brace)) if part
        }
        orders = {
            tuple(sorted(parts, key=words.index)) for words in members if parts.keys() <= set(words)
        }
        if len(orders) == 1 and (order := orders.pop()) != tuple(parts):
            text = ", ".join(source.edited(parts[name]) for name in order)
            source.erase(source.inside(brace))
            source.replace(brace + 1, text)
