"""Turns the program-scope constants that have no value at compile time into functions.

Those are function constants, which are read from a block that the host fills (abi/bundle.h), and
any constant whose initialiser needs one of them or calls a function that is not constexpr. CUDA
runs no initialisers, and one module's code serves every specialisation.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from .attributes import read_attributes
from .declarations import Declaration, Form
from .scopes import Scopes, names_declared
from .source import Source

_IS_DEFINED = "is_function_constant_defined"


@dataclass(frozen=True)
class FunctionConstant:
    name: str
    number: int  # Its place in the block.
    declaration: Declaration
    index: range  # The n of [[function_constant(n)]].
    required: bool


class Constants:
    def __init__(self, source: Source, declarations: list[Declaration]) -> None:
        self._source, self._scopes = source, Scopes(source, declarations)
        self._declarations = declarations
        self._variables = [item for item in declarations if _is_variable(source, item)]
        self.inputs = self._find_inputs()
        self.computed_names = self._find_computed_names()
        # Everything of such a name, so that C++ can still choose between namespaces.
        self.computed = [v for v in self._variables if self._name(v) in self.computed_names]

    def reached_by(self, *users: Declaration) -> list[FunctionConstant]:
        """Overloads are not told apart, so there may be too many, but never too few."""
        if not self.inputs:
            return []
        reached = {"operator"}.union(*(self._mentions[user.span] for user in users))
        pending = list(reached)
        while pending:
            further = self._mentions[pending.pop()] - reached
            reached |= further
            pending += further
        return [constant for constant in self.inputs if constant.name in reached]

    def call_uses(self) -> None:
        """Runs before the passes that wrap expressions."""
        source = self._source
        for use in self._scopes.uses(self.computed_names):
            if not _is_using_declaration(source, use):
                source.replace(use, f"{source[use]}()")
        names = {constant.name for constant in self.inputs}
        for test in source.occurrences((_IS_DEFINED,)):
            name = source.partner(test + 1) - 1
            if source[name] not in names:
                raise source.tokens[test].error(
                    f"{_IS_DEFINED} takes the name of a variable marked [[function_constant(n)]]"
                )
            source.replace(test, "")
            source.replace(name, f"mk_is_defined_{source[name]}()")

    def define(self) -> None:
        """Runs after address spaces are erased."""
        source = self._source
        inputs = {constant.declaration.span: constant for constant in self.inputs}
        for variable in self.computed:
            name, end = self._name(variable), variable.span.stop - 1
            for word in source.occurrences(("static", "constexpr", "extern"), variable.specifiers):
                source.replace(word, "")
            if constant := inputs.get(variable.span):
                source.replace(end, _reader(source, constant))
                source.wrap(variable.span, f"struct mk_constant_{constant.number} {{ typedef ", "")
            else:
                source.replace(end, f"; return ::mk_impl::as_value({name}); }}")
                source.wrap(variable.span, f"inline auto {name}() {{ ", "")

    def _name(self, variable: Declaration) -> str:
        assert variable.name is not None
        return self._source[variable.name]

    def _find_inputs(self) -> list[FunctionConstant]:
        source = self._source
        tests = source.occurrences((_IS_DEFINED,))
        optional = {source[source.partner(test + 1) - 1] for test in tests}
        inputs: list[FunctionConstant] = []
        for variable in self._variables:
            if attribute := read_attributes(source, variable.span).get("function_constant"):
                name = self._name(variable)
                if source.find(variable.span, ("=", "{")) is not None:
                    raise source.tokens[attribute.index].error(
                        f"function constant '{name}' cannot have an initialiser; "
                        f"to give it a default, test {_IS_DEFINED}({name})"
                    )
                required = name not in optional
                inputs.append(
                    FunctionConstant(name, len(inputs), variable, attribute.arguments, required)
                )
        return inputs

    def _find_computed_names(self) -> set[str]:
        source = self._source
        names = {constant.name for constant in self.inputs}
        functions = {
            source[item.name]
            for item in self._declarations
            if item.form is Form.FUNCTION and item.name is not None
            if source.find(item.specifiers, ("constexpr",)) is None
        }
        # An initialiser can name only what is above it.
        for variable in self._variables:
            assert variable.name is not None
            value = range(variable.name + 1, variable.span.stop)
            calls = source.occurrences(functions, value)
            is_constexpr = source.find(variable.specifiers, ("constexpr",)) is not None
            if any(source[use - 1] != "." for use in source.occurrences(names, value)) or (
                not is_constexpr
                and any(source[source.skip_template_arguments(call)] == "(" for call in calls)
            ):
                names.add(self._name(variable))
        return names

    @cached_property
    def _mentions(self) -> dict[str | range, set[str]]:
        """The program-scope names that each declaration uses, by its span and by its name."""
        source = self._source
        outermost = [item for item in self._declarations if item.owner is None]
        names = {item.span: names_declared(source, item) for item in outermost}
        mentions: dict[str | range, set[str]] = defaultdict(set)
        for user, use in self._scopes.users(self._scopes.uses(set().union(*names.values()))):
            mentions[user.span].add(source[use])
        for item in outermost:
            if item.name is not None and source[item.name - 1] == "::":
                # A method that is defined outside its class.
                scope = item.name - 2
                names[item.span].add(source[source.partner(scope) - (source[scope] == ">")])
            for name in names[item.span] if source[item.head] != "template" else ():
                mentions[name] |= mentions[item.span]
        return mentions


def _is_variable(source: Source, declaration: Declaration) -> bool:
    if declaration.owner is not None or declaration.name is None or declaration.template:
        return False
    return (
        declaration.form is Form.OTHER
        and source[declaration.head] not in ("typedef", "using", "template")
        and source.find(declaration.specifiers, ("constant",)) is not None
        and source[declaration.span.stop - 1] == ";"
    )


def _is_using_declaration(source: Source, name: int) -> bool:
    while source[name - 1] == "::":
        name -= 1 if source[name - 2] == "using" else 2
    return source[name - 1] == "using"


def _reader(source: Source, constant: FunctionConstant) -> str:
    """Ends a struct whose typedef is the constant's own declaration."""
    name, number = constant.name, constant.number
    index = " ".join(source.texts(constant.index))
    return (
        f"; using mk_type = {name}; enum : unsigned {{ mk_index = unsigned({index}) }}; }};"
        f" inline auto {name}()"
        f" {{ return ::mk_impl::function_constant<mk_constant_{number}::mk_type>({number}); }}"
        f" inline bool mk_is_defined_{name}() {{ return ::mk_impl::is_defined({number}); }}"
    )
