"""Turns swizzles such as `v.zyx` into method calls. Single lanes are real members."""

from collections.abc import Iterator

from .source import Source

_ASSIGNMENTS = frozenset({"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<="})


def rewrite_swizzles(source: Source) -> None:
    """Types are not known here, so a struct with a member such as `xy` gets those methods too."""
    uses = [dot + 1 for dot in source.occurrences((".", "->")) if _is_swizzle_use(source, dot + 1)]
    names = {source[use] for use in uses}
    members = list(_members_named(source, names)) if names else []
    names -= {source[member] for body, member in members if not _can_forward(source, body, member)}
    for body, member in members:
        if source[member] in names:
            source.append(source.partner(body) - 1, _forwarders(source[member]))
    never_members = names - {source[member] for _, member in members}
    for use in uses:
        if source[use] not in names or source.is_erased(use):
            continue
        letters, last = _chain(source, use) if source[use] in never_members else (source[use], use)
        source.erase(range(use + 1, last + 1))
        method = "mk_set" if _is_written(source, last) else "mk_get"
        source.replace(use, letters if len(letters) == 1 else f"{method}({_tag(letters)}())")


def _chain(source: Source, use: int) -> tuple[str, int]:
    """Makes one swizzle of `zyx.xy`, so that it can be assigned to. Gives its last token too."""
    letters = source[use]
    while source[use + 1] == "." and 0 < len(source[use + 2]) <= 4:
        lanes = [max("xyzw".find(letter), "rgba".find(letter)) for letter in source[use + 2]]
        if not all(0 <= lane < len(letters) for lane in lanes):
            break
        letters, use = "".join(letters[lane] for lane in lanes), use + 2
    return letters, use


def _is_written(source: Source, use: int) -> bool:
    is_shift = (source[use + 1], source[use + 2]) == (">", ">=")
    is_stepped = source[use + 1] in ("++", "--")
    return is_shift or is_stepped or source[use + 1] in _ASSIGNMENTS


def _is_swizzle_use(source: Source, index: int) -> bool:
    letters = set(source[index])
    if not (2 <= len(source[index]) <= 4 and (letters <= set("xyzw") or letters <= set("rgba"))):
        return False
    is_designator = source[index - 2] in ("{", ",")
    return not is_designator and source[source.skip_template_arguments(index)] != "("


def _tag(name: str) -> str:
    return f"::mk_impl::Swizzle<{', '.join(map(repr, name))}>"


def _members_named(source: Source, names: set[str]) -> Iterator[tuple[int, int]]:
    """Each such data member, after its class's opening brace. Classes in functions count too."""
    for key in source.occurrences(("struct", "class", "union")):
        body = source.find(range(key, len(source)), ("{", ";", "(", ")", "=", ">", ","))
        while body is not None and source[body - 1] == "alignas":
            body = source.find(range(source.skip(body), len(source)), ("{", ";"))
        if body is None or source[body] != "{":
            continue
        for index in source.walk(source.inside(body)):
            is_declared = source[index + 1] in (";", ",", "[", "=", "{", ":")
            if source[index] in names and is_declared and source[index - 1] not in (".", "->", "="):
                yield body, index


def _can_forward(source: Source, body: int, member: int) -> bool:
    is_anonymous = source[body - 1] in ("struct", "union") and source[source.skip(body)] == ";"
    return not is_anonymous and source[member + 1] != ":"


def _forwarders(name: str) -> str:
    return " public:" + "".join(
        f" constexpr auto& {method}({_tag(name)}){qualifier} {{ return {name}; }}"
        for method, qualifier in (("mk_get", ""), ("mk_get", " const"), ("mk_set", ""))
    )
