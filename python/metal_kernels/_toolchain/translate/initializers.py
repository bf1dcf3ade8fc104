"""Rewrites the designated initialisers that g++ and NVRTC refuse."""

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
