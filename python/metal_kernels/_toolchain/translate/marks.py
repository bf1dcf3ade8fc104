"""Marks what the sanitizer cannot learn from loads and stores. See csrc/stdlib/cpu/checked."""

from .declarations import Declaration, function_bodies
from .source import Source
from .threadgroup import threadgroup_variables, threadgroup_words


def mark_for_sanitizer(
    source: Source, declarations: list[Declaration], kernels: list[Declaration]
) -> None:
    """Runs after threadgroup variables are rewritten."""
    has_barrier = False
    for body in {body for _, body in function_bodies(declarations)}:
        for keyword in source.occurrences(("for", "while"), source.inside(body)):
            _mark_loop(source, keyword)
        for name in source.occurrences(("threadgroup_barrier",), source.inside(body)):
            if source[name + 1] == "(":
                source.wrap(source.inside(name + 1), f"(MK_CHECK_BARRIER({name}), ", ")")
                has_barrier = True
    words = threadgroup_words(source)
    for body in {kernel.body for kernel in kernels if kernel.body is not None}:
        _name_variables(source, body, words)
        if has_barrier:
            _mark_end(source, source.partner(body))


def _mark_end(source: Source, brace: int) -> None:
    if source.texts(range(brace - 2, brace)) == ["return", ";"] and source[brace - 3] in (";", "}"):
        source.replace(brace - 2, "::mk_check_end(); return")
    source.replace(brace, "::mk_check_end(); }")


def _mark_loop(source: Source, keyword: int) -> None:
    opening = keyword + 1
    closing = source.partner(opening)
    if source[keyword] == "for":
        # A loop over a range has no semicolon, and always ends.
        if source.find(source.inside(opening), (";",)) is not None:
            comma = "" if source[closing - 1] == ";" else ", "
            source.replace(closing, f"{comma}MK_CHECK_LOOP)")
    elif source[closing + 1] == ";":
        source.replace(opening, "(MK_CHECK_LOOP, ")
    else:
        # The condition may declare a variable, so nothing can go before it.
        source.replace(keyword, "for")
        source.replace(opening, "(; ")
        source.replace(closing, "; MK_CHECK_LOOP)")


def _name_variables(source: Source, body: int, words: set[str]) -> None:
    for index, declarator in threadgroup_variables(source, body, words):
        end = source.find(range(declarator.stop, source.partner(body)), (";",))
        assert end is not None
        name = source[index]
        source.append(
            end, f' ::mk_check_variable(__builtin_addressof({name}), sizeof({name}), "{name}");'
        )
