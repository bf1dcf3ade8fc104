"""Gives each kernel function a launcher: a struct beside it, with the same template parameters.

In a launcher the C++ compiler works out types, slots and limits. Entry points only refer to it.
"""

from collections.abc import Container

from .attributes import read_attributes
from .declarations import declared_name
from .kernels import Kernel, KernelFunction, qualified_start
from .parameters import Parameter, read_parameters, supplied_parameters
from .source import Source

GROUP_LIMIT = "max_total_threads_per_threadgroup"


def add_launchers(source: Source, kernels: list[Kernel], computed: Container[str]) -> None:
    """Runs last, since it copies edited tokens. `computed` names the constants that are called."""
    for function in {kernel.function.name: kernel.function for kernel in kernels}.values():
        source.append(function.declaration.span.stop - 1, _launcher(source, function, computed))
    for number, kernel in enumerate(kernels):
        span = kernel.declaration.span
        if kernel.is_instantiation:
            alias = _instance(source, kernel)
            source.erase(span)
            source.replace(span.start, f"using mk_kernel_{number} = {alias};")
        else:
            alias = _launcher_name(kernel.function)
            source.append(span.stop - 1, f" using mk_kernel_{number} = {alias};")


def _launcher_name(function: KernelFunction) -> str:
    return f"mk_launcher_{function.name}"


def _launcher(source: Source, function: KernelFunction, computed: Container[str]) -> str:
    name = _launcher_name(function)
    declaration = function.declaration
    assert declaration.parameters is not None
    callee = source.edited(range(function.name, declaration.parameters))
    if not function.template_parameters:
        return f" struct {name} {{ {_launcher_members(source, function, callee, computed)} }};"
    named = [name_template_parameter(source, part) for part in function.template_parameters]
    arguments = ", ".join(argument for _, _, argument in named)
    members = _launcher_members(source, function, f"{callee}<{arguments}>", computed)
    signature = source.edited(source.inside(declaration.parameters))
    # Overload resolution on this function deduces template arguments as an instantiation would.
    return (
        f" template <{', '.join(bare for bare, _, _ in named)}> struct {name} {{ {members} }};"
        f" template <{', '.join(bare + default for bare, default, _ in named)}>"
        f" {name}<{arguments}> {name}_for(::mk_impl::Identity<void({signature})>);"
    )


def name_template_parameter(source: Source, span: range) -> tuple[str, str, str]:
    """Its declaration, given a name if it had none; its default; and how to pass it on."""
    stop = source.find(span, ("=",)) or span.stop
    bare, default = range(span.start, stop), source.edited(range(stop, span.stop))
    introduces_type = source[stop - 2] in ("typename", "class", "...") and source.is_word(stop - 1)
    name = stop - 1 if introduces_type else declared_name(source, bare)
    expansion = "..." if source.find(bare, ("...",)) is not None else ""
    if name is None:
        return (
            f"{source.edited(bare)} mk_unnamed_{stop}",
            f" {default}",
            f"mk_unnamed_{stop}{expansion}",
        )
    return source.edited(bare), f" {default}", source[name] + expansion


def _launcher_members(
    source: Source, function: KernelFunction, callee: str, computed: Container[str]
) -> str:
    members, arguments = [], []
    formals = ["const ::mk_impl::Thread& mk_thread"]
    types: list[str] = []
    for parameter in read_parameters(source, function.declaration):
        signature = f"void({source.edited(parameter.span)})"
        if parameter.built_in:
            arguments.append(
                f"::mk_impl::BuiltIn<{signature}>::from(mk_thread.{parameter.built_in}())"
            )
            continue
        alias, argument = f"mk_parameter_{len(types)}", f"mk_argument_{len(types)}"
        space = f"::mk_impl::Space::{parameter.space}"
        members.append(f"using {alias} = ::mk_impl::Parameter<{signature}, {space}>;")
        formals.append(f"typename {alias}::Element* {argument}")
        if parameter.condition is not None:
            words = source.texts(parameter.condition)
            condition = " ".join(f"{word}()" if word in computed else word for word in words)
            members.append(f"static bool mk_present_{len(types)}() {{ return {condition}; }}")
            argument = f"{alias}::or_zeros({argument})"
        arguments.append(f"{alias}::bind({argument})")
        types.append(alias)
    limit = read_attributes(source, function.declaration.span).get(GROUP_LIMIT)
    constants = [
        f"mk_max_group_size = unsigned({_expression(source, limit.arguments) if limit else 0})",
        *_slots(source, supplied_parameters(source, function.declaration), computed),
    ]
    return (
        f"{' '.join(members)} using mk_parameters = ::mk_impl::List<{', '.join(types)}>; "
        f"enum : unsigned {{ {', '.join(constants)} }}; "
        f"static void mk_call({', '.join(formals)}) {{ {callee}({', '.join(arguments)}); }}"
    )


def _expression(source: Source, span: range) -> str:
    """An attribute's argument, which has been erased along with the attribute."""
    return "".join(source.tokens[index].space + source[index] for index in span)


def _slots(source: Source, parameters: list[Parameter], computed: Container[str]) -> list[str]:
    """A parameter that states no slot, or leaves it to a function constant, takes a free one."""
    slots = {
        number: f"unsigned({_expression(source, parameter.slot)})"
        for number, parameter in enumerate(parameters)
        if parameter.slot is not None and not source.occurrences(computed, parameter.slot)
    }
    for is_threadgroup in (False, True):
        numbers = [
            number
            for number, parameter in enumerate(parameters)
            if (parameter.space == "threadgroup") == is_threadgroup
        ]
        taken = " | ".join(["0ul", *(f"1ul << {slots[n]}" for n in numbers if n in slots)])
        for rank, number in enumerate([number for number in numbers if number not in slots]):
            slots[number] = f"::mk_impl::free_slot({rank}, {taken})"
    return [f"mk_slot_{number} = {slot}" for number, slot in sorted(slots.items())]


def _instance(source: Source, kernel: Kernel) -> str:
    """The launcher that an explicit instantiation stands for."""
    declaration, name = kernel.declaration, kernel.name
    start = qualified_start(source, name)
    stop = source.skip_template_arguments(name)
    before, after = range(declaration.head + 1, start), range(stop, declaration.span.stop - 1)
    launcher = (
        f"decltype({source.edited(range(start, name))}{_launcher_name(kernel.function)}_for"
        f"{source.edited(range(name + 1, stop))}"
        f"(::mk_impl::Identity<{source.edited(before)} {source.edited(after)}>()))"
    )
    if limit := read_attributes(source, declaration.span).get(GROUP_LIMIT):
        return f"::mk_impl::WithGroupLimit<{launcher}, ({_expression(source, limit.arguments)})>"
    return launcher
