"""Rewrites the initialisers that Metal takes from C, and that g++ or NVRTC refuses."""

from .source import Source
from .tokens import word_set

_BEFORE_A_VALUE = word_set("= ( [ { , ? : + - * / += -= *= /= return")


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
