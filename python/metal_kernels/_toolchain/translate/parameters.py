"""Reads a kernel's parameters: what the caller supplies, and what the grid does."""

from dataclasses import dataclass

from .attributes import read_attributes
from .declarations import ADDRESS_SPACES, Declaration, declared_name
from .source import Source
from .tokens import word_set

# Each is a method of mk_impl::Thread.
BUILT_INS = word_set(
    """thread_position_in_grid thread_position_in_threadgroup threadgroup_position_in_grid
    threads_per_grid threads_per_threadgroup threadgroups_per_grid dispatch_threads_per_threadgroup
    thread_index_in_threadgroup thread_index_in_simdgroup thread_index_in_quadgroup
    simdgroup_index_in_threadgroup quadgroup_index_in_threadgroup simdgroups_per_threadgroup
    quadgroups_per_threadgroup dispatch_simdgroups_per_threadgroup
    dispatch_quadgroups_per_threadgroup threads_per_simdgroup thread_execution_width"""
)
_HARMLESS_ATTRIBUTES = word_set("buffer threadgroup function_constant maybe_unused unused user")


@dataclass(frozen=True)
class Parameter:
    span: range  # Without any default value.
    name: str
    type_words: tuple[str, ...]  # As written.
    built_in: str | None
    space: str
    slot: range | None  # The n of [[buffer(n)]] or [[threadgroup(n)]].
    condition: range | None  # The x of [[function_constant(x)]].

    @property
    def is_constant_reference(self) -> bool:
        return self.space == "constant" and "&" in self.type_words


def read_parameters(source: Source, kernel: Declaration) -> list[Parameter]:
    assert kernel.parameters is not None
    parts = source.split(source.inside(kernel.parameters))
    return [_read(source, part) for part in parts if source.texts(part) != ["void"]]


def supplied_parameters(source: Source, kernel: Declaration) -> list[Parameter]:
    return [item for item in read_parameters(source, kernel) if item.built_in is None]


def _read(source: Source, span: range) -> Parameter:
    span = range(span.start, source.find(span, ("=",)) or span.stop)
    name_index = declared_name(source, span)
    name = "" if name_index is None else source[name_index]
    attributes = read_attributes(source, span)
    for word, attribute in attributes.items():
        if word not in BUILT_INS and word not in _HARMLESS_ATTRIBUTES:
            raise source.tokens[attribute.index].error(
                f"parameter '{name}' has the attribute [[{word}]], which the CPU and CUDA do not "
                "support; use [[buffer(n)]], [[threadgroup(n)]] or a position in the grid"
            )
    built_in = next((word for word in attributes if word in BUILT_INS), None)
    slot = attributes.get("buffer") or attributes.get("threadgroup")
    words = tuple(
        source[inner]
        for index in source.walk(span)
        if not source.is_attribute(index)
        for inner in range(index, source.skip(index))
        if inner != name_index
    )
    space = "thread" if built_in else _address_space(source, span, name)
    condition = attributes.get("function_constant")
    slot_span, condition_span = (item.arguments if item else None for item in (slot, condition))
    return Parameter(span, name, words, built_in, space, slot_span, condition_span)


def _address_space(source: Source, span: range, name: str) -> str:
    index = source.find(span, ADDRESS_SPACES)
    if index is None:
        index = _address_space_of_alias(source, span)
    if index is None or source[index] == "thread":
        raise source.tokens[span.start].error(
            f"kernel parameter '{name}' must be a device, constant or threadgroup pointer or "
            "reference, or have an attribute such as [[thread_position_in_grid]]; "
            f"to pass a value, write 'constant T& {name}'"
        )
    return source[index]


def _address_space_of_alias(source: Source, parameter: range) -> int | None:
    """Looks through an alias such as `typedef device float* Floats`."""
    words = source.texts(parameter)
    for start in reversed(source.occurrences(("typedef", "using"), range(parameter.start))):
        span = range(start + 1, source.find(range(start, len(source)), (";",)) or start)
        name = span.start if source[start] == "using" else declared_name(source, span)
        space = source.find(span, ADDRESS_SPACES)
        if name is not None and source[name] in words and space is not None:
            return space
    return None
