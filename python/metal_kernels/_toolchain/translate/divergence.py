"""Marks where the lanes of a SIMD group part and meet again, for the CPU's fibers.

A SIMD call covers the lanes that reach it together. Fibers do not run in step, so each branch or
loop that may hold such a call is put in a block that its lanes leave together.
"""

from .conditionals import find_conditionals
from .declarations import Declaration, function_bodies
from .source import Source
from .tokens import Kind


def mark_divergence(source: Source, declarations: list[Declaration], simd_names: set[str]) -> None:
    """`simd_names` are those that may lead to a SIMD call."""
    for function, body in function_bodies(declarations):
        is_constexpr = source.find(function.specifiers, ("constexpr",)) is not None
        marker = _Marker(source, simd_names)
        if not is_constexpr and marker.has_simd(source.inside(body)):
            marker.mark_function(body)


class _Marker:
    def __init__(self, source: Source, simd_names: set[str]) -> None:
        self.source = source
        self.names = set(simd_names)

    def mark_function(self, body: int) -> None:
        source = self.source
        inside = source.inside(body)
        self._block(inside)
        outermost = set(source.walk(inside))
        returns = source.occurrences(("return",), inside)
        # Lanes that return early must not run ahead into the function's next call.
        if any(
            index not in outermost or source[index - 1] not in ("{", ";", "}") for index in returns
        ):
            source.append(body, f" MK_REJOIN({body});")

    def has_simd(self, span: range) -> bool:
        # An operator can be called without its name appearing.
        return "operator" in self.names or bool(self.source.occurrences(self.names, span))

    def _block(self, span: range) -> None:
        index = span.start
        while index < span.stop:
            index = self._statement(index, span.stop).stop

    def _statement(self, start: int, limit: int) -> range:
        """Marks the statement that starts here, and returns its extent."""
        source = self.source
        first = start
        while first + 1 < limit and (
            source.tokens[first].kind is Kind.PRAGMA or source.is_attribute(first)
        ):
            first = source.skip(first)
        match source[first]:
            case "{":
                self._block(source.inside(first))
                return range(start, source.skip(first))
            case "case" | "default":
                return range(start, self._end_at(":", range(first, limit)))
            case "if":
                span = range(start, self._if(first, limit))
            case "for" | "while":
                span = range(start, self._loop_body(source.skip(first + 1), limit).stop)
            case "do":
                body = self._loop_body(first + 1, limit)
                span = range(start, self._end_at(";", range(body.stop, limit)))
            case "switch":
                span = range(start, self._switch_body(source.skip(first + 1), limit).stop)
            case _:
                span = range(start, self._end_at(";", range(first, limit)))
                self._simple_statement(span)
                return span
        if source[first + 1] != "constexpr" and self.has_simd(span):
            source.wrap(span, f"{{ MK_REJOIN({first}); ", " }")
        return span

    def _end_at(self, text: str, span: range) -> int:
        end = self.source.find(span, (text,))
        return span.stop if end is None else end + 1

    def _if(self, keyword: int, limit: int) -> int:
        source = self.source
        is_constexpr = source[keyword + 1] == "constexpr"
        then = self._statement(source.skip(keyword + 1 + is_constexpr), limit)
        if source[then.stop] != "else":
            return then.stop
        otherwise = self._statement(then.stop + 1, limit)
        if not is_constexpr and self.has_simd(otherwise):
            source.wrap(otherwise, f"{{ MK_DIVERGE({then.stop}); ", " }")
        return otherwise.stop

    def _loop_body(self, start: int, limit: int) -> range:
        body = self._statement(start, limit)
        # Lanes that skip the rest of one pass must not start the next without the others.
        if self.source.occurrences(("continue",), body) and self.has_simd(body):
            self.source.wrap(body, f"{{ MK_REJOIN({start}); ", " }")
        return body

    def _switch_body(self, start: int, limit: int) -> range:
        source = self.source
        body = self._statement(start, limit)
        if source[start] == "{" and self.has_simd(body):
            for label in source.walk(source.inside(start)):
                if source[label] in ("case", "default"):
                    colon = self._end_at(":", range(label, limit)) - 1
                    source.append(colon, f" MK_DIVERGE({label});")
        return body

    def _simple_statement(self, span: range) -> None:
        source = self.source
        if not source.occurrences(self.names, span):
            return
        if (brace := self._lambda_body(span)) is not None:
            self.mark_function(brace)
            equals = source.find(span, ("=",))
            if equals is not None and source[equals + 1] == "[":
                self.names.add(source[equals - 1])
        elif not source.occurrences(("constexpr", "static_assert", "using", "typedef"), span):
            self._expressions(span)

    def _lambda_body(self, span: range) -> int | None:
        """The body of a lambda in this statement, or of a local class's method."""
        source = self.source
        braces = source.occurrences(("{",), span)
        if source[span.start] in ("struct", "class", "union"):
            del braces[:1]
        return next(
            (brace for brace in braces if source.occurrences((";",), source.inside(brace))), None
        )

    def _expressions(self, span: range) -> None:
        source = self.source
        for operator in source.occurrences(("&&", "||"), span):
            operand = range(operator + 1, self._operand_end(range(operator + 1, span.stop)))
            if self._calls_simd(operand):
                source.wrap(operand, f"(MK_APART({operator}), ", ")")
        for conditional in find_conditionals(source, span):
            if any(map(self._calls_simd, conditional.arms)):
                for arm in conditional.arms:
                    source.wrap(arm, f"(MK_APART({arm.start}), ", ")")

    def _operand_end(self, span: range) -> int:
        source = self.source
        for index in source.walk(span):
            if (
                source[index] in ("&&", "||", "?", ":", ",", ";", "=")
                or source.partner(index) < index
            ):
                return index
        return span.stop

    def _calls_simd(self, span: range) -> bool:
        source = self.source
        names = source.occurrences(self.names, span)
        return any(source[source.skip_template_arguments(name)] == "(" for name in names)
