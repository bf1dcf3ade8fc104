"""Rewrites preprocessed MSL as C++ for the CPU and for CUDA.

MSL is nearly C++, so nothing here understands types or expressions. A short list of passes edits
tokens, and the C++ compiler does the rest against the library in csrc/stdlib.
"""

from dataclasses import dataclass

from ..options import Options, version_number
from .address_spaces import erase_address_spaces, make_constants_constexpr
from .attributes import erase_attributes
from .constants import Constants
from .declarations import Declaration, Form, find_declarations
from .designators import remove_designators
from .divergence import mark_divergence
from .duplicates import drop_duplicates
from .entries import Entry, cpu_table, cuda_entries
from .halves import prefer_float_overloads, unify_half_arms
from .initializers import expand_range_designators, rewrite_compound_literals
from .integers import guard_integers
from .kernels import (
    Kernel,
    KernelFunction,
    erase_kernel_keywords,
    find_kernels,
    with_called_kernels,
)
from .launchers import add_launchers
from .marks import mark_for_sanitizer
from .parameters import supplied_parameters
from .reachability import COOPERATIVE_NAMES, SIMD_FUNCTIONS, Reachability
from .source import Source
from .spelling import (
    ROOT_NAMESPACE,
    make_char_signed,
    overload_member_specializations,
    qualify_library_specializations,
    redirect_global_names,
    rewrite_literals,
    rewrite_pragmas,
)
from .subscripts import check_subscripts
from .swizzles import rewrite_swizzles
from .threadgroup import initializes_shared, rewrite_threadgroup_variables, threadgroup_words
from .unsupported import Unsupported
from .vectors import allow_in_anonymous_structs, deduce_lane_counts, pad_vector_lists

__all__ = ["Translation", "translate"]


@dataclass(frozen=True)
class Translation:
    cpu: str
    cuda: str
    kernel_names: tuple[str, ...]  # In the table's order, including those that only Metal runs.


def translate(text: str, options: Options) -> Translation:
    """`text` comes from `preprocess`. Raises ToolchainError, with the user's file and line."""
    source = Source(text)
    declarations = find_declarations(source)
    functions, kernels = find_kernels(source, declarations)
    refused, dropped = _find_unsupported(source, declarations, kernels)
    if dropped:
        source = source.without(dropped)
        declarations = find_declarations(source)
        functions, kernels = find_kernels(source, declarations)
    definitions = [function.declaration for function in functions]
    reachability = Reachability(source, _without(declarations, definitions, kernels))
    constants = Constants(source, declarations)
    entries = _entries(source, functions, kernels, reachability, constants)
    code = [item for item in declarations if item.form is Form.FUNCTION] + constants.computed

    rewrite_literals(source)
    rewrite_pragmas(source)
    make_char_signed(source)
    redirect_global_names(source)
    constants.call_uses()
    erase_kernel_keywords(source, declarations)
    erase_attributes(source, declarations)
    erase_address_spaces(source, declarations)
    make_constants_constexpr(source, _without(declarations, constants.computed, []))
    overload_member_specializations(source, declarations)
    qualify_library_specializations(source, declarations)
    deduce_lane_counts(source, declarations)
    allow_in_anonymous_structs(source, declarations)
    pad_vector_lists(source)
    expand_range_designators(source)
    rewrite_compound_literals(source)
    rewrite_swizzles(source)
    unify_half_arms(source, declarations)
    guard_integers(source, code)
    constants.define()
    rewrite_threadgroup_variables(source, declarations, definitions)
    meetings = SIMD_FUNCTIONS
    if options.sanitize:
        mark_for_sanitizer(source, declarations, definitions)
        check_subscripts(source, declarations)
        meetings |= {"threadgroup_barrier"}
    mark_divergence(source, declarations, reachability.names_leading_to(meetings))
    remove_designators(source)
    drop_duplicates(source, declarations)
    prefer_float_overloads(source, declarations)
    add_launchers(source, kernels, constants.computed_names)

    body = f"namespace {{ namespace {ROOT_NAMESPACE} {{{source.render()}}} }}\n"
    settings = _settings(source, options, constants)
    return Translation(
        cpu=settings + _includes("cpu") + body + cpu_table(source, entries, refused),
        cuda=settings + _includes("cuda") + body + cuda_entries(source, entries),
        kernel_names=(*(kernel.host_name for kernel in kernels), *refused),
    )


def _find_unsupported(
    source: Source, declarations: list[Declaration], kernels: list[Kernel]
) -> tuple[dict[str, str], list[range]]:
    """The reason for each kernel that only Metal runs, and all that is to be left out."""
    unsupported = Unsupported(source, declarations)
    refused, dropped = {}, unsupported.spans
    for kernel in kernels:
        own = unsupported.reason(kernel.declaration)
        if reason := unsupported.reason(kernel.function.declaration) or own:
            refused[kernel.host_name] = reason
            dropped.append(kernel.declaration.span)
    return refused, dropped


def _without(
    declarations: list[Declaration], definitions: list[Declaration], kernels: list[Kernel]
) -> list[Declaration]:
    spans = {item.span for item in definitions} | {kernel.declaration.span for kernel in kernels}
    return [declaration for declaration in declarations if declaration.span not in spans]


def _entries(
    source: Source,
    functions: list[KernelFunction],
    kernels: list[Kernel],
    reachability: Reachability,
    constants: Constants,
) -> list[Entry]:
    cooperative_names = reachability.names_leading_to(COOPERATIVE_NAMES)
    shared_names = threadgroup_words(source)
    entries = []
    for number, kernel in enumerate(kernels):
        definition = kernel.function.declaration
        words = {"operator", *source.texts(kernel.declaration.span)}
        bodies = with_called_kernels(source, kernel.function, functions)
        words.update(word for body in bodies for word in source.texts(body.span))
        entry = Entry(
            kernel,
            number,
            cooperative=not words.isdisjoint(cooperative_names)
            or any(initializes_shared(source, body, shared_names) for body in bodies),
            has_threadgroup_variables=not words.isdisjoint(shared_names),
            parameters=supplied_parameters(source, definition),
            constants=constants.reached_by(definition, kernel.declaration),
        )
        entries.append(entry)
    return entries


def _settings(source: Source, options: Options, constants: Constants) -> str:
    uses_thread_elements = bool(source.occurrences(("thread_elements",)))
    return (
        f"#define MK_FAST_MATH {int(options.fast_math)}\n"
        f"#define MK_LANGUAGE_VERSION {version_number(options.language_version)}\n"
        f"#define MK_USES_THREAD_ELEMENTS {int(uses_thread_elements)}\n"
        f"#define MK_CONSTANT_COUNT {len(constants.inputs)}\n"
    )


def _includes(target: str) -> str:
    headers = (f"{target}/primitives.h", "library.h", f"{target}/entry.h")
    return "".join(f'#include "stdlib/{header}"\n' for header in headers)
