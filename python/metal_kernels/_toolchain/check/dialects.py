"""Rewrites MSL in two dialects that clang has, both against the CPU's library.

Plain C++ shows what is missing or ill-typed. C++ for OpenCL, from which MSL descends, keeps the
address spaces and so shows where they are mixed.
"""

from collections.abc import Iterator

from ..options import version_number
from ..translate.address_spaces import (
    erase_address_spaces,
    is_constructor,
    make_constants_constexpr,
    same_specifiers,
)
from ..translate.attributes import read_attributes
from ..translate.declarations import ADDRESS_SPACES, Declaration, Form, function_bodies
from ..translate.duplicates import find_duplicates
from ..translate.halves import prefer_float_overloads, unify_half_arms
from ..translate.source import Source
from ..translate.spelling import ROOT_NAMESPACE, redirect_global_names, rewrite_literals
from ..translate.swizzles import rewrite_swizzles
from ..translate.threadgroup import threadgroup_variables, threadgroup_words
from ..translate.tokens import Kind, word_set
from .clang import TOKEN_FILE
from .language import coherent_qualifiers
from .variables import is_variable, own_address_space
from .vocabulary import OTHER_ADDRESS_SPACES, STAGE_KEYWORDS, Version

# Our `constant` is not OpenCL's, from which no struct can be copied. These two are disjoint parts
# of its global space.
OPENCL_SPACES = {
    "device": "__attribute__((opencl_global_device))",
    "constant": "const __attribute__((opencl_global_host))",
    "threadgroup": "__local",
    "thread": "__private",
}
RENAMED = "mk_opencl_"
_OPENCL_KEYWORDS = word_set(
    """half global local generic read_only write_only read_write pipe vec_step addrspace_cast
    sampler_t event_t queue_t"""
)
_OPENCL_PROLOGUE = (
    "#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable\n"
    "#pragma OPENCL EXTENSION __cl_clang_variadic_functions : enable\n"
    "#pragma OPENCL EXTENSION __cl_clang_bitfields : enable\n"
    "#define thread_local\n"
) + "".join(f"#define {word} {RENAMED}{word}\n" for word in sorted(_OPENCL_KEYWORDS))
_STANDARD_ATTRIBUTES = word_set("maybe_unused nodiscard fallthrough noreturn gnu")


def as_cpp(source: Source, declarations: list[Declaration], version: Version) -> str:
    """Edits `source`, as does `as_opencl`."""
    _rewrite_common(source, declarations)
    for name, declarator in _shared_variables(source, declarations):
        _bind_as_reference(source, name, declarator)
    unify_half_arms(source, declarations)
    for _, duplicate in find_duplicates(source, declarations):
        source.erase(duplicate.span)
    prefer_float_overloads(source, declarations)
    return _render(source, version)


def as_opencl(source: Source, declarations: list[Declaration], version: Version) -> str:
    _rewrite_common(source, declarations)
    kept = set(_words_left_generic(source, declarations))
    for index in source.occurrences(ADDRESS_SPACES):
        if index not in kept:
            source.replace(index, OPENCL_SPACES[source[index]])
    for method in filter(_is_method, declarations):
        _qualify_this(source, method, version)
    for name, declarator in _shared_variables(source, declarations):
        _bind_as_reference(source, name, declarator)
    return _OPENCL_PROLOGUE + _render(source, version)


def _rewrite_common(source: Source, declarations: list[Declaration]) -> None:
    rewrite_literals(source)
    redirect_global_names(source)
    rewrite_swizzles(source)
    for span in _metal_only_spans(source, declarations):
        source.erase(span)
    erase_address_spaces(source, declarations)
    make_constants_constexpr(source, [item for item in declarations if item.owner is not None])
    for variable in declarations:
        # Function constants and other inputs get their values from the host.
        has_attribute = is_variable(source, variable) and read_attributes(source, variable.span)
        if has_attribute and source.find(variable.span, ("=", "{")) is None:
            for word in source.occurrences(("static", "constexpr", "extern"), variable.specifiers):
                source.replace(word, "")
            source.wrap(range(variable.head, variable.head + 1), "extern ", "")
    for index, token in enumerate(source.tokens):
        if token.kind is Kind.PRAGMA:
            is_kept = token.text.startswith(("#clang diagnostic", "#GCC diagnostic", "#pack"))
            source.replace(index, f"#pragma {token.text[1:]}" if is_kept else "")


def _metal_only_spans(source: Source, declarations: list[Declaration]) -> Iterator[range]:
    for opener in filter(source.is_attribute, source.occurrences(("[",))):
        if source[opener + 2] not in _STANDARD_ATTRIBUTES:
            yield range(opener, source.skip(opener))
    for index in coherent_qualifiers(source):
        yield range(index, source.skip(index + 1) if source[index + 1] == "(" else index + 1)
    for index in source.occurrences(OTHER_ADDRESS_SPACES):
        yield range(index, index + 1)
    for declaration in declarations:
        if (keyword := source.find(declaration.specifiers, STAGE_KEYWORDS)) is not None:
            yield range(keyword, keyword + 1)


def _words_left_generic(source: Source, declarations: list[Declaration]) -> Iterator[int]:
    """The address spaces that OpenCL cannot take where they stand."""
    for span in _metal_only_spans(source, declarations):
        yield from span
    for index in source.occurrences(("thread",)):
        # Metal takes `thread device float*`, and the other word wins.
        if any(source[other] in ADDRESS_SPACES for other in same_specifiers(source, index)):
            yield index
    for declaration in declarations:
        if is_variable(source, declaration):
            if (space := own_address_space(source, declaration)) is not None:
                yield space
        elif _is_method(declaration) and (space := _space_of_this(source, declaration)) is not None:
            yield space
            # `this` can be in neither part of the global space, so these cannot be told apart.
            if source[space] in ("device", "constant"):
                yield from source.occurrences(("device", "constant"), declaration.span)


def _is_method(declaration: Declaration) -> bool:
    return declaration.form is Form.FUNCTION and declaration.owner is not None


def _space_of_this(source: Source, method: Declaration) -> int | None:
    assert method.parameters is not None
    index = source.skip(method.parameters)
    while source[index] in ("const", "volatile"):
        index += 1
    return index if source[index] in ADDRESS_SPACES else None


def _qualify_this(source: Source, method: Declaration, version: Version) -> None:
    assert method.name is not None
    assert method.parameters is not None
    space = _space_of_this(source, method)
    word = "thread" if space is None else source[space]
    has_no_this = source.find(method.specifiers, ("static", "friend")) is not None
    # OpenCL's temporaries are in no address space, so only a generic constructor can make one.
    if has_no_this or (word == "thread" and is_constructor(source, method)):
        return
    if space is None and version >= (4, 1):
        return
    qualifier = "__global" if word in ("device", "constant") else OPENCL_SPACES[word]
    source.append(source.partner(method.parameters), f" {qualifier}")


def _shared_variables(
    source: Source, declarations: list[Declaration]
) -> Iterator[tuple[int, range]]:
    words = threadgroup_words(source)
    for _, body in function_bodies(declarations):
        yield from threadgroup_variables(source, body, words)


def _bind_as_reference(source: Source, name: int, declarator: range) -> None:
    """Neither dialect has such a variable in a plain function, but both have a reference to one."""
    value = source.find(range(name, declarator.stop), ("=", "{")) or declarator.stop
    source.erase(range(value, declarator.stop))
    source.wrap(range(name, name + 1), "(&", ")")
    source.append(value - 1, f" = *static_cast<decltype(&{source[name]})>(nullptr)")


def _render(source: Source, version: Version) -> str:
    """One token to a line, so that a diagnostic's line number says which token it is about."""
    lines = [source.edited([index]) for index in range(len(source))]
    for index in reversed(source.occurrences((">", ">=", "*"))):
        # These are the second halves of operators such as `>>`.
        is_half = source[index - 1] in ((".", "->") if source[index] == "*" else (">",))
        if is_half and not source.tokens[index].space:
            lines[index - 1], lines[index] = lines[index - 1] + lines[index], ""
    body = "\n".join(lines)
    return (
        "#define MK_FAST_MATH 0\n"
        f"#define MK_LANGUAGE_VERSION {version_number(version)}\n"
        "#define MK_USES_THREAD_ELEMENTS 0\n"
        "#include <stdlib/cpu/primitives.h>\n"
        "#include <stdlib/library.h>\n"
        "#define is_function_constant_defined(name) (sizeof(name) > 0)\n"
        f"namespace {{ namespace {ROOT_NAMESPACE} {{\n"
        f'#line 1 "{TOKEN_FILE}"\n{body} }} }}\n'
    )
