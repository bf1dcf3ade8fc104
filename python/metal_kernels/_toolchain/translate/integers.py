"""Gives integer arithmetic the results that Metal defines and C++ does not.

Types are not known here, so each marker is an operand for which stdlib/support/integers.h
overloads an operator. A marker hands any other type on untouched.
"""

from collections.abc import Iterator

from .conditionals import expression_end
from .declarations import QUALIFIERS, Declaration, Form, declared_name
from .source import Source
from .tokens import Kind, word_set

_DIVISIONS = frozenset({"/", "%"})
_INTEGER_TYPES = word_set(
    """char uchar short ushort int uint unsigned long ulong size_t int8_t uint8_t int16_t uint16_t
    int32_t uint32_t int64_t uint64_t"""
)


def guard_integers(source: Source, functions: list[Declaration]) -> None:
    """Division must not trap, shift counts wrap, and a NaN is cast to 0."""
    fields = _unaddressable_fields(source)
    for span in _code(source, functions):
        for index in span:
            if source[index - 1] in fields and _is_assignment(source, index):
                _guard_field(source, index, is_integer=fields[source[index - 1]])
            else:
                _guard_operator(source, index)
            _guard_cast(source, index)
    for function in functions:
        _exclude_markers(source, function)


def _code(source: Source, functions: list[Declaration]) -> Iterator[range]:
    """Leaves out signatures, where template arguments must stay as they were written."""
    for function in functions:
        if function.form is Form.FUNCTION and function.body is not None:
            assert function.parameters is not None
            after = range(source.skip(function.parameters), function.body)
            yield range(source.find(after, (":",)) or function.body, function.span.stop)
        elif function.form is Form.OTHER and function.name is not None:
            yield range(function.name, function.span.stop)


def _unaddressable_fields(source: Source) -> dict[str, bool]:
    """Bit-fields and the members of packed structs, with whether each is surely an integer."""
    fields = {}
    for key in source.occurrences(("struct", "class", "union")):
        body = source.find(range(key, len(source)), ("{", ";", ">", ",", ")"))
        if body is None or source[body] != "{":
            continue
        end = source.find(range(body, len(source)), (";",)) or body
        is_packed = "packed" in source.texts(range(key, body)) + source.texts(
            range(source.skip(body), end)
        )
        for index in filter(source.is_word, source.walk(source.inside(body))):
            is_bit_field = source[index + 1] == ":" and source.is_word(index - 1)
            if is_bit_field or (is_packed and source[index + 1] in (";", ",")):
                fields[source[index]] = is_bit_field or source[index - 1] in _INTEGER_TYPES
    return fields


def _is_assignment(source: Source, index: int) -> bool:
    return source[index] in ("/=", "%=", "<<=") or (source[index], source[index + 1]) == (">", ">=")


def _guard_field(source: Source, operator: int, *, is_integer: bool) -> None:
    if is_integer and source[operator] in ("/=", "%="):
        stop = expression_end(source, operator + 1, stops_at_comma=True)
        source.wrap(range(operator + 1, stop), "::mk_impl::nonzero(", ")")


def _guard_operator(source: Source, index: int) -> None:
    text, operand = source[index], index + 1
    if _is_right_shift(source, index):
        text, operand = text + source[operand], operand + 1
    if source[index - 1] == "operator" or source[operand] == "...":
        return
    if text.removesuffix("=") in _DIVISIONS:
        if _is_safe_divisor(source, operand):
            return
        marker = "MK_DIVIDE_INTO" if text.endswith("=") else "MK_DIVIDE"
    elif text in ("<<", ">>", "<<=", ">>="):
        if _is_safe_count(source, operand):
            return
        marker = "MK_SHIFT_INTO" if text.endswith("=") else "MK_SHIFT"
    else:
        return
    if source[index - 1] != "...":
        source.replace(index, f" {marker} {source[index]}")


def _is_right_shift(source: Source, index: int) -> bool:
    if source[index] != ">" or source[index + 1] not in (">", ">="):
        return False
    are_free = source.partner(index) == index and source.partner(index + 1) == index + 1
    return are_free and not source.tokens[index + 1].space and source[index + 2] != "::"


def _is_safe_divisor(source: Source, start: int) -> bool:
    is_number = start < len(source) and source.tokens[start].kind is Kind.NUMBER
    return source[start] == "sizeof" or (is_number and bool(source[start].strip("0xXuUlL")))


def _is_safe_count(source: Source, start: int) -> bool:
    digits = source[start].rstrip("uU")
    return digits.isdecimal() and int(digits[:3]) < 32 and source[start + 1] not in ("+", "-", "*")


def _guard_cast(source: Source, index: int) -> None:
    if source[index] == "static_cast" and source[index + 3] == ">" and source[index + 4] == "(":
        operand, target = source.inside(index + 4), index + 2
    elif source[index] in _INTEGER_TYPES:
        operand, target = _cast_operand(source, index), index
    else:
        return
    if any(source.is_word(index) for index in operand):
        source.wrap(operand, f"(::mk_impl::CastTo<{source[target]}>(), ", ")")


def _cast_operand(source: Source, name: int) -> range:
    """The x of `int(x)` or `(int)x`; empty if the type's name is there for another reason."""
    if source[name + 1] == "(":
        is_declarator = source[source.skip(name + 1)] in ("[", "(", "=")
        is_type = source[name - 1] in ("<", ";", "{", "}", "operator", "typedef")
        operand = source.inside(name + 1)
        is_list = source.find(operand, (",", "...")) is not None
        return range(0) if is_declarator or is_type or is_list else operand
    start = name + 2
    is_argument = source.is_word(name - 2) and source[name - 2] != "return"
    if (source[name - 1], source[name + 1]) != ("(", ")") or is_argument:
        return range(0)
    return range(start, _operand_end(source, start))


def _operand_end(source: Source, start: int) -> int:
    """The end of a name or parenthesis with its calls, subscripts and members; else `start`."""
    if source[start] == "(" and not _may_be_cast(source, start):
        index = source.skip(start)
    elif source.is_word(start) and source[start] not in QUALIFIERS | {"sizeof", "not"}:
        index = source.skip_template_arguments(start)
    else:
        return start
    while True:
        if source[index] in ("(", "[", "{", "++", "--"):
            index = source.skip(index)
        elif source[index] in (".", "->", "::"):
            index = source.skip_template_arguments(index + 1 + (source[index + 1] == "template"))
        else:
            # It may open the arguments of a template that is not known to be one.
            return start if source[index] == "<" else index


def _may_be_cast(source: Source, parenthesis: int) -> bool:
    inside = source.inside(parenthesis)
    is_name = all(source.is_word(i) or source[i] in ("::", "<") for i in source.walk(inside))
    is_type = is_name or source[inside.stop - 1] in ("*", "&") or source[inside.start] == "decltype"
    return is_type and source[inside.stop + 1] not in (";", ",", ")", "]")


def _exclude_markers(source: Source, function: Declaration) -> None:
    """An operator such as `operator%(Complex, T)` would compete with a marker's own."""
    name, header = function.name, function.template
    if name is None or header is None or function.parameters is None or function.body is None:
        return
    if source[name] != "operator" or source[name + 1] not in ("/", "%", "<<", ">"):
        return
    types = {source[part.stop - 1] for part in source.split(source.inside(header))}
    for part in source.split(source.inside(function.parameters)):
        words = {source[index] for index in part if index != declared_name(source, part)}
        if len(words := words - QUALIFIERS - {"&", "&&"}) == 1 and words <= types:
            source.append(source.partner(header) - 1, f", ::mk_impl::IfNoMarker<{words.pop()}> = 0")
