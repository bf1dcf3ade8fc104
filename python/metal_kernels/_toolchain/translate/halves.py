"""Makes half and bfloat, which are classes here, act as the built-in types they are in Metal."""

from collections import defaultdict

from .conditionals import find_conditionals
from .declarations import Declaration, Form, declared_name, function_bodies
from .source import Source
from .tokens import Kind


def unify_half_arms(source: Source, declarations: list[Declaration]) -> None:
    """As classes, half and float convert both ways, which `?:` finds ambiguous.

    The markers put in here are the left operands of commas that stdlib/support/conditional.h
    overloads for 16-bit floats. For any other type the comma is the built-in one, and does nothing.
    """
    if not _may_use_half(source):
        return
    for _, body in function_bodies(declarations):
        for conditional in find_conditionals(source, source.inside(body)):
            # After a comma, 0 would no longer be a null pointer.
            arms = [arm for arm in conditional.arms if not _is_plain_literal(source, arm)]
            for arm in arms:
                source.wrap(arm, "(::mk_impl::Arm(), ", ")")
            if arms:
                source.wrap(conditional.span, " (::mk_impl::Chosen(), ", ")")


def prefer_float_overloads(source: Source, declarations: list[Declaration]) -> None:
    """Given `f(float)` and `f(Complex)`, Metal sends a half to the first. C++ needs telling."""
    if not _may_use_half(source):
        return
    overloads: dict[tuple[str, ...], list[Declaration]] = defaultdict(list)
    for function in declarations:
        if function.form is Form.FUNCTION and function.owner is None and function.name is not None:
            is_plain = source[function.name] != "operator" and source[function.name - 1] != "::"
            if is_plain and not source.is_erased(function.span.stop - 1):
                overloads[(*function.namespace, source[function.name])].append(function)
    for functions in overloads.values():
        # A template already takes a half exactly.
        if len(functions) > 1 and all(function.template is None for function in functions):
            for function, _ in function_bodies(functions):
                source.append(function.span.stop - 1, _forwarder(source, function))


def _forwarder(source: Source, function: Declaration) -> str:
    """An overload that takes 16-bit floats where this takes floats, if it takes any."""
    assert function.name is not None
    assert function.parameters is not None
    types, formals, arguments = [], [], []
    for part in source.split(source.inside(function.parameters)):
        name = declared_name(source, part)
        if name is None or source.find(part, ("=",)) is not None:
            return ""
        if {source[index] for index in part if index != name} - {"const"} == {"float"}:
            types.append(f"mk_type_{name}")
            formals.append(f"{types[-1]} {source[name]}")
            arguments.append(f"float({source[name]})")
        else:
            formals.append(source.edited(part))
            arguments.append(source[name])
    if not types:
        return ""
    header = ", ".join(f"typename {name}" for name in types)
    callee = source[function.name]
    return (
        f" template <{header}, ::mk_impl::IfAnyIsFloat16<{', '.join(types)}> = 0>"
        f" constexpr decltype(auto) {callee}({', '.join(formals)})"
        f" {{ return {callee}({', '.join(arguments)}); }}"
    )


def _may_use_half(source: Source) -> bool:
    return any(map(_hints_at_half, {token.text for token in source.tokens}))


def _hints_at_half(text: str) -> bool:
    is_literal = text[0] in "0123456789." and text.lower().endswith(("h", "bf"))
    return is_literal or "half" in text or "bfloat" in text


def _is_plain_literal(source: Source, arm: range) -> bool:
    token = source.tokens[arm.start]
    is_literal = token.kind is Kind.NUMBER or token.text in ("true", "false", "nullptr")
    return len(arm) == 1 and is_literal and not _hints_at_half(token.text)
