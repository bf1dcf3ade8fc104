"""Generates what the back ends call: the CPU's kernel table and CUDA's entry points.

Each kernel function gets a launcher: a struct beside it, with the same template parameters, in
which the C++ compiler works out types, slots and limits. The entries only refer to launchers.
"""

from dataclasses import dataclass

from ..line_markers import quote
from .attributes import read_attributes
from .declarations import declared_name
from .kernels import Kernel, KernelFunction, qualified_start
from .parameters import Parameter
from .source import Source, line_directive
from .spelling import ROOT_NAMESPACE

_GROUP_LIMIT = "max_total_threads_per_threadgroup"


@dataclass(frozen=True)
class Entry:
    kernel: Kernel
    number: int
    cooperative: bool
    has_threadgroup_variables: bool

    @property
    def launcher(self) -> str:
        scope = "::".join([ROOT_NAMESPACE, *self.kernel.declaration.namespace])
        return f"::{scope}::mk_kernel_{self.number}"

    @property
    def cuda_symbol(self) -> str:
        """Readable in a profiler, and unique whatever the host name holds."""
        name = self.kernel.host_name
        plain = "".join(c if c.isascii() and c.isalnum() else "_" for c in name)
        return f"mk{self.number}_{plain}"


def add_launchers(source: Source, functions: list[KernelFunction], entries: list[Entry]) -> None:
    """Runs last, since it copies edited tokens."""
    for function in functions:
        source.append(function.declaration.span.stop - 1, _launcher(source, function))
    for entry in entries:
        kernel = entry.kernel
        span = kernel.declaration.span
        if kernel.is_instantiation:
            alias = _instance(source, kernel)
            source.erase(span)
            source.replace(span.start, f"using mk_kernel_{entry.number} = {alias};")
        else:
            alias = _launcher_name(kernel.function)
            source.append(span.stop - 1, f" using mk_kernel_{entry.number} = {alias};")


def cpu_table(source: Source, entries: list[Entry]) -> str:
    lines = ["namespace {"]
    rows = []
    for entry in entries:
        launcher, supplied = entry.launcher, _supplied(entry.kernel.function)
        parameters = f"mk_parameters_{entry.number}" if supplied else "nullptr"
        described = ", ".join(
            f"{launcher}::mk_parameter_{number}::describe({quote(parameter.name)}, "
            f"{quote(_declared_type(source, entry.kernel, parameter))}, "
            f"{launcher}::mk_slot_{number})"
            for number, parameter in enumerate(supplied)
        )
        place = line_directive(source.tokens[entry.kernel.name])
        if supplied:
            lines.append(f"{place}constexpr MkParameter {parameters}[] = {{{described}}};")
        if entry.cooperative:
            function = f"MK_COOPERATIVE_ENTRY({launcher})"
        else:
            function = f"MK_PLAIN_ENTRY({launcher}, {str(entry.has_threadgroup_variables).lower()})"
        rows.append(
            f"{place}{{{quote(entry.kernel.host_name)}, {parameters}, {len(supplied)}, "
            f"{launcher}::mk_max_group_size, {str(entry.cooperative).lower()}, {function}, "
            f"{quote(entry.cuda_symbol)}}},"
        )
    if rows:
        lines += ["constexpr MkKernel mk_kernels[] = {", *rows, "};"]
    table = f"{{{'mk_kernels' if rows else 'nullptr'}, {len(rows)}}}"
    lines += ["}", f'extern "C" const MkKernelTable MK_KERNEL_TABLE = {table};']
    return "\n".join(lines) + "\n"


def cuda_entries(source: Source, entries: list[Entry]) -> str:
    return "".join(_cuda_entry(source, entry) for entry in entries) + "\n"


def _cuda_entry(source: Source, entry: Entry) -> str:
    kernel, launcher = entry.kernel, entry.launcher
    parameters, arguments = ["const MkCudaGrid grid"], ["::mk_impl::this_thread(grid)"]
    for number, parameter in enumerate(_supplied(kernel.function)):
        passing = f"::mk_impl::Passing<{launcher}::mk_parameter_{number}>"
        qualifier = "const __grid_constant__ " if parameter.is_constant_reference else ""
        parameters.append(f"{qualifier}{passing}::Argument argument_{number}")
        arguments.append(f"{passing}::address(argument_{number})")
    declarations = (kernel.declaration, kernel.function.declaration)
    has_limit = any(_GROUP_LIMIT in read_attributes(source, item.span) for item in declarations)
    bounds = f"__launch_bounds__({launcher}::mk_max_group_size) " if has_limit else ""
    return (
        f'{line_directive(source.tokens[kernel.name])}extern "C" __global__ void {bounds}'
        f"{entry.cuda_symbol}({', '.join(parameters)}) "
        f"{{ {launcher}::mk_call({', '.join(arguments)}); }}"
    )


def _supplied(function: KernelFunction) -> list[Parameter]:
    return [parameter for parameter in function.parameters if parameter.built_in is None]


def _launcher_name(function: KernelFunction) -> str:
    return f"mk_launcher_{function.name}"


def _launcher(source: Source, function: KernelFunction) -> str:
    name = _launcher_name(function)
    declaration = function.declaration
    assert declaration.parameters is not None
    callee = source.edited(range(function.name, declaration.parameters))
    if not function.template_parameters:
        return f" struct {name} {{ {_launcher_members(source, function, callee)} }};"
    named = [_name_template_parameter(source, part) for part in function.template_parameters]
    arguments = ", ".join(argument for _, _, argument in named)
    members = _launcher_members(source, function, f"{callee}<{arguments}>")
    signature = source.edited(source.inside(declaration.parameters))
    # Overload resolution on this function deduces template arguments as an instantiation would.
    return (
        f" template <{', '.join(bare for bare, _, _ in named)}> struct {name} {{ {members} }};"
        f" template <{', '.join(bare + default for bare, default, _ in named)}>"
        f" {name}<{arguments}> {name}_for(::mk_impl::Identity<void({signature})>);"
    )


def _name_template_parameter(source: Source, span: range) -> tuple[str, str, str]:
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


def _launcher_members(source: Source, function: KernelFunction, callee: str) -> str:
    members, arguments = [], []
    formals = ["const ::mk_impl::Thread& mk_thread"]
    types: list[str] = []
    for parameter in function.parameters:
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
        arguments.append(f"{alias}::bind({argument})")
        types.append(alias)
    limit = read_attributes(source, function.declaration.span).get(_GROUP_LIMIT)
    constants = [
        f"mk_max_group_size = unsigned({_expression(source, limit.arguments) if limit else 0})",
        *_slots(source, _supplied(function)),
    ]
    return (
        f"{' '.join(members)} using mk_parameters = ::mk_impl::List<{', '.join(types)}>; "
        f"enum : unsigned {{ {', '.join(constants)} }}; "
        f"static void mk_call({', '.join(formals)}) {{ {callee}({', '.join(arguments)}); }}"
    )


def _expression(source: Source, span: range) -> str:
    """An attribute's argument, which has been erased along with the attribute."""
    return "".join(source.tokens[index].space + source[index] for index in span)


def _slots(source: Source, parameters: list[Parameter]) -> list[str]:
    """A parameter that states no slot takes the first free one of its kind."""
    slots = {
        number: f"unsigned({_expression(source, parameter.slot)})"
        for number, parameter in enumerate(parameters)
        if parameter.slot is not None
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
    if limit := read_attributes(source, declaration.span).get(_GROUP_LIMIT):
        return f"::mk_impl::WithGroupLimit<{launcher}, ({_expression(source, limit.arguments)})>"
    return launcher


def _declared_type(source: Source, kernel: Kernel, parameter: Parameter) -> str:
    """The type as written, with the instance's template arguments put in."""
    given: dict[str, list[str]] = {}
    if kernel.is_instantiation and source[kernel.name + 1] == "<":
        arguments = source.split(source.inside(kernel.name + 1))
        for part, argument in zip(kernel.function.template_parameters, arguments, strict=False):
            given[_name_template_parameter(source, part)[2]] = source.texts(argument)
    text = ""
    for word in parameter.type_words:
        for piece in [word] if text.endswith("::") else given.get(word, [word]):
            starts_word = piece[0].isalnum() or piece[0] == "_"
            needs_space = starts_word and text and text[-1] not in "<([:-"
            text += f" {piece}" if needs_space else piece
    return text
