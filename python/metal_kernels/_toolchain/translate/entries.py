"""Generates what the back ends call: the CPU's kernel table and CUDA's entry points."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..line_markers import quote
from .attributes import read_attributes
from .constants import FunctionConstant
from .kernels import Kernel
from .launchers import GROUP_LIMIT, name_template_parameter
from .parameters import Parameter
from .source import Source, line_directive
from .spelling import ROOT_NAMESPACE


@dataclass(frozen=True)
class Entry:
    kernel: Kernel
    number: int
    cooperative: bool
    has_threadgroup_variables: bool
    parameters: list[Parameter]  # Those that the caller supplies.
    constants: list[FunctionConstant]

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


def cpu_table(source: Source, entries: list[Entry], refused: Mapping[str, str]) -> str:
    """`refused` has the reason for each kernel that only Metal runs. Those come last."""
    lines = ["namespace {"]
    rows = []
    for entry in entries:
        parameters = [
            _describe_parameter(source, entry, number) for number in range(len(entry.parameters))
        ]
        constants = [_describe_constant(constant) for constant in entry.constants]
        place = line_directive(source.tokens[entry.kernel.name])
        for kind, items in (("Parameter", parameters), ("Constant", constants)):
            if items:
                name = f"mk_{kind.lower()}s_{entry.number}"
                lines.append(f"{place}constexpr Mk{kind} {name}[] = {{{', '.join(items)}}};")
        rows.append(f"{place}{{{_describe_kernel(entry)}}},")
    rows += [f"::mk_impl::refused({quote(name)}, {quote(why)})," for name, why in refused.items()]
    if rows:
        lines += ["constexpr MkKernel mk_kernels[] = {", *rows, "};"]
    table = f"{{{'mk_kernels' if rows else 'nullptr'}, {len(rows)}}}"
    lines += ["}", f'extern "C" const MkKernelTable MK_KERNEL_TABLE = {table};']
    return "\n".join(lines) + "\n"


def _describe_kernel(entry: Entry) -> str:
    has_constants = _flag(bool(entry.constants))
    if entry.cooperative:
        function = f"MK_COOPERATIVE_ENTRY({entry.launcher}, {has_constants})"
    else:
        has_variables = _flag(entry.has_threadgroup_variables)
        function = f"MK_PLAIN_ENTRY({entry.launcher}, {has_constants}, {has_variables})"
    parameters = f"mk_parameters_{entry.number}" if entry.parameters else "nullptr"
    fields = (
        f"{quote(entry.kernel.host_name)}, {parameters}, {len(entry.parameters)}, "
        f"{entry.launcher}::mk_max_group_size, {_flag(entry.cooperative)}, {function}, "
        f"{quote(entry.cuda_symbol)}"
    )
    if entry.constants:
        size = "sizeof(::mk_impl::ConstantBlock)"
        fields += f", mk_constants_{entry.number}, {len(entry.constants)}, {size}"
    return fields


def _describe_parameter(source: Source, entry: Entry, number: int) -> str:
    launcher, parameter = entry.launcher, entry.parameters[number]
    is_present = "nullptr"
    if parameter.condition is not None:
        condition = f"{launcher}::mk_present_{number}"
        is_present = f"::mk_impl::is_present<{condition}, {_flag(bool(entry.constants))}>"
    return (
        f"{launcher}::mk_parameter_{number}::describe({quote(parameter.name)}, "
        f"{quote(_declared_type(source, entry.kernel, parameter))}, "
        f"{launcher}::mk_slot_{number}, {is_present})"
    )


def _describe_constant(constant: FunctionConstant) -> str:
    scope = "::".join([ROOT_NAMESPACE, *constant.declaration.namespace])
    return (
        f"::mk_impl::describe_constant<::{scope}::mk_constant_{constant.number}>"
        f"({quote(constant.name)}, {constant.number}, {_flag(constant.required)})"
    )


def _flag(value: bool) -> str:
    return str(value).lower()


def cuda_entries(source: Source, entries: list[Entry]) -> str:
    return "".join(_cuda_entry(source, entry) for entry in entries) + "\n"


def _cuda_entry(source: Source, entry: Entry) -> str:
    kernel, launcher = entry.kernel, entry.launcher
    parameters, arguments = ["const MkCudaGrid grid"], ["::mk_impl::this_thread(grid)"]
    for number, parameter in enumerate(entry.parameters):
        passing = f"::mk_impl::Passing<{launcher}::mk_parameter_{number}>"
        qualifier = "const __grid_constant__ " if parameter.is_constant_reference else ""
        parameters.append(f"{qualifier}{passing}::Argument argument_{number}")
        arguments.append(f"{passing}::address(argument_{number})")
    declarations = (kernel.declaration, kernel.function.declaration)
    has_limit = any(GROUP_LIMIT in read_attributes(source, item.span) for item in declarations)
    # As in Metal, the limit frees registers. Without the 1, NVIDIA's compiler would save them by
    # putting off loads.
    bounds = f"__launch_bounds__({launcher}::mk_max_group_size, 1) " if has_limit else ""
    return (
        f'{line_directive(source.tokens[kernel.name])}extern "C" __global__ void {bounds}'
        f"{entry.cuda_symbol}({', '.join(parameters)}) "
        f"{{ {launcher}::mk_call({', '.join(arguments)}); }}"
    )


def _declared_type(source: Source, kernel: Kernel, parameter: Parameter) -> str:
    """The type as written, with the instance's template arguments put in."""
    given: dict[str, list[str]] = {}
    if kernel.is_instantiation and source[kernel.name + 1] == "<":
        arguments = source.split(source.inside(kernel.name + 1))
        for part, argument in zip(kernel.function.template_parameters, arguments, strict=False):
            given[name_template_parameter(source, part)[2]] = source.texts(argument)
    text = ""
    for word in parameter.type_words:
        for piece in [word] if text.endswith("::") else given.get(word, [word]):
            starts_word = piece[0].isalnum() or piece[0] == "_"
            needs_space = starts_word and text and text[-1] not in "<([:-"
            text += f" {piece}" if needs_space else piece
    return text
