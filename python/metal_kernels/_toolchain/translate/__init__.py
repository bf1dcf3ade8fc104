"""Rewrites preprocessed MSL as C++ for the CPU and for CUDA.

MSL is nearly C++, so nothing here understands types or expressions. A short list of passes edits
tokens, and the C++ compiler does the rest against the library in csrc/stdlib.
"""

from dataclasses import dataclass

from ..options import Options
from .address_spaces import erase_address_spaces, make_constants_constexpr
from .attributes import erase_attributes
from .declarations import Declaration, find_declarations
from .divergence import mark_divergence
from .duplicates import drop_duplicates
from .entries import Entry, add_launchers, cpu_table, cuda_entries
from .halves import prefer_float_overloads, unify_half_arms
from .initializers import order_designators
from .kernels import Kernel, erase_kernel_keywords, find_kernels
from .reachability import COOPERATIVE_NAMES, SIMD_FUNCTIONS, Reachability
from .source import Source
from .spelling import (
    ROOT_NAMESPACE,
    make_char_signed,
    overload_member_specializations,
    redirect_global_names,
    rewrite_literals,
    rewrite_pragmas,
)
from .swizzles import rewrite_swizzles
from .threadgroup import rewrite_threadgroup_variables, threadgroup_words
from .unsupported import refuse_unsupported

__all__ = ["Translation", "translate"]


@dataclass(frozen=True)
class Translation:
    cpu: str
    cuda: str
    kernel_names: tuple[str, ...]


def translate(text: str, options: Options) -> Translation:
    """`text` comes from `preprocess`. Raises ToolchainError, with the user's file and line."""
    source = Source(text)
    declarations = find_declarations(source)
    refuse_unsupported(source, declarations)
    functions, kernels = find_kernels(source, declarations)
    definitions = [function.declaration for function in functions]
    reachability = Reachability(source, _without(declarations, definitions, kernels))
    entries = _entries(source, kernels, reachability)

    rewrite_literals(source)
    rewrite_pragmas(source)
    make_char_signed(source)
    redirect_global_names(source)
    erase_kernel_keywords(source, declarations)
    erase_attributes(source, declarations)
    erase_address_spaces(source, declarations)
    make_constants_constexpr(source, declarations)
    overload_member_specializations(source, declarations)
    rewrite_swizzles(source)
    unify_half_arms(source, declarations)
    rewrite_threadgroup_variables(source, declarations, definitions)
    mark_divergence(source, declarations, reachability.names_leading_to(SIMD_FUNCTIONS))
    order_designators(source, declarations)
    drop_duplicates(source, declarations)
    prefer_float_overloads(source, declarations)
    add_launchers(source, functions, entries)

    body = f"namespace {{ namespace {ROOT_NAMESPACE} {{{source.render()}}} }}\n"
    return Translation(
        cpu=_prologue("cpu", source, options) + body + cpu_table(source, entries),
        cuda=_prologue("cuda", source, options) + body + cuda_entries(source, entries),
        kernel_names=tuple(kernel.host_name for kernel in kernels),
    )


def _without(
    declarations: list[Declaration], definitions: list[Declaration], kernels: list[Kernel]
) -> list[Declaration]:
    spans = {item.span for item in definitions} | {kernel.declaration.span for kernel in kernels}
    return [declaration for declaration in declarations if declaration.span not in spans]


def _entries(source: Source, kernels: list[Kernel], reachability: Reachability) -> list[Entry]:
    cooperative_names = reachability.names_leading_to(COOPERATIVE_NAMES)
    shared_names = threadgroup_words(source)
    entries = []
    for number, kernel in enumerate(kernels):
        words = {"operator", *source.texts(kernel.function.declaration.span)}
        words.update(source.texts(kernel.declaration.span))
        cooperative = not words.isdisjoint(cooperative_names)
        entries.append(Entry(kernel, number, cooperative, not words.isdisjoint(shared_names)))
    return entries


def _prologue(target: str, source: Source, options: Options) -> str:
    major, minor = options.language_version
    uses_thread_elements = bool(source.occurrences(("thread_elements",)))
    return (
        f"#define MK_FAST_MATH {int(options.fast_math)}\n"
        f"#define MK_LANGUAGE_VERSION {major * 100 + minor * 10}\n"
        f"#define MK_USES_THREAD_ELEMENTS {int(uses_thread_elements)}\n"
        f'#include "stdlib/{target}/primitives.h"\n'
        '#include "stdlib/library.h"\n'
        f'#include "stdlib/{target}/entry.h"\n'
    )
