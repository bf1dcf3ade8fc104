"""Turns threadgroup variables into references to storage that the group shares."""

from collections.abc import Iterator
from itertools import count

from .declarations import Declaration, declared_name, function_bodies
from .source import Source


def rewrite_threadgroup_variables(
    source: Source, declarations: list[Declaration], kernels: list[Declaration]
) -> None:
    """Runs after address spaces are erased."""
    words = threadgroup_words(source)
    kernel_bodies = {kernel.body for kernel in kernels}
    numbers = count()
    for _, body in function_bodies(declarations):
        for statement in _statements_with(source, body, words):
            variables = _Variables(source, statement, words)
            if not any(map(variables.is_shared, variables.declarators)):
                continue
            if body not in kernel_bodies:
                raise source.tokens[statement.start].error(
                    "a threadgroup variable can be declared only in a kernel; "
                    "declare it there and pass a pointer to this function"
                )
            code = " ".join(
                variables.declare(part, next(numbers)) for part in variables.declarators
            )
            source.erase(range(statement.start, statement.stop + 1))
            source.replace(statement.start, code)


def threadgroup_variables(
    source: Source, body: int, words: set[str]
) -> Iterator[tuple[int, range]]:
    """The name and declarator of each such variable in a function. See `threadgroup_words`."""
    for statement in _statements_with(source, body, words):
        variables = _Variables(source, statement, words)
        for declarator in filter(variables.is_shared, variables.declarators):
            yield variables.name(declarator), declarator


def initializes_shared(source: Source, kernel: Declaration, words: set[str]) -> bool:
    """Whether a threadgroup variable has an initialiser, after which there is a barrier."""
    assert kernel.body is not None
    variables = threadgroup_variables(source, kernel.body, words)
    return any(source.find(range(name, part.stop), ("=", "{")) for name, part in variables)


def threadgroup_words(source: Source) -> set[str]:
    """`threadgroup`, and the aliases that carry it, such as `typedef threadgroup int Shared`."""
    words = {"threadgroup"}
    for start in source.occurrences(("typedef", "using")):
        span = range(start + 1, source.find(range(start, len(source)), (";",)) or start)
        texts = {source[index] for index in source.walk(span)}
        if texts & words and not texts & {"*", "&", "("}:
            name = span.start if source[start] == "using" else declared_name(source, span)
            if name is not None:
                words.add(source[name])
    return words


def _statements_with(source: Source, block: int, words: set[str]) -> list[range]:
    """The declarations that have one of `words` outside any bracket, less their semicolons."""
    found = []
    start, has_word = block + 1, False
    for index in source.walk(source.inside(block)):
        if source[index] == "{" and not has_word:
            found += _statements_with(source, index, words)
            if source.find(range(start, index), ("struct", "union")) is None:
                start = source.skip(index)
        elif source[index] == ";":
            if has_word and source.find(range(start, index), ("typedef", "using")) is None:
                found.append(range(start, index))
            start, has_word = index + 1, False
        elif source[index] == ":" and source[start] in ("case", "default"):
            start = index + 1
        elif source[index] in words:
            has_word |= source.find(range(start, index), ("=", "return")) is None
    return found


class _Variables:
    """One statement such as `alignas(16) threadgroup float a[4], *p;`."""

    def __init__(self, source: Source, statement: range, words: set[str]) -> None:
        self.source = source
        self.words = words
        first, *others = source.split(statement)
        name = declared_name(source, first)
        if name is None:
            self.specifiers, self.declarators = first, []
            return
        starts = (
            index
            for index in source.walk(range(first.start, name))
            if source[index] in ("*", "&") or source.skip(index) > name
        )
        start = next(starts, name)
        self.specifiers = range(first.start, start)
        self.declarators = [range(start, first.stop), *others]

    def is_shared(self, declarator: range) -> bool:
        """False for a thread's own pointer or reference to threadgroup memory."""
        for text in reversed(self.source.texts(range(declarator.start, self.name(declarator)))):
            if text in ("*", "&") or text in self.words:
                return text in self.words
        return True

    def declare(self, declarator: range, number: int) -> str:
        source = self.source
        if not self.is_shared(declarator):
            return f"{source.edited(self.specifiers)} {source.edited(declarator)};"
        name = self.name(declarator)
        value = source.find(range(name, declarator.stop), ("=", "{")) or declarator.stop
        indices = [*self.specifiers, *range(declarator.start, value)]
        alignments = [
            range(index, source.skip(index + 1))
            for index in indices
            if source[index] in ("alignas", "__attribute__")
        ]
        kept = [
            index
            for index in indices
            if source[index] != "static" and not any(index in span for span in alignments)
        ]
        # As a struct's member it keeps its alignment, and no constructor runs.
        holder = f"mk_threadgroup_{number}"
        member = " ".join([*map(source.edited, alignments), self._joined(kept, declarator)])
        code = (
            f"struct {holder} {{ {member}; }}; MK_THREADGROUP_STORAGE({holder}, {number}); "
            f"auto& {source[name]} = {holder}_storage->{source[name]};"
        )
        if value < declarator.stop:
            initializer = source.edited(range(value + (source[value] == "="), declarator.stop))
            # Without the barrier, a late thread would undo what an early one went on to write.
            code += (
                f" *{holder}_storage = {holder}{{{initializer}}};"
                if source[name + 1] == "["
                else f" {source[name]} = {initializer};"
            )
            code += " ::mk_impl::target::threadgroup_barrier();"
        return code

    def _joined(self, indices: list[int], declarator: range) -> str:
        specifiers = self.source.edited(index for index in indices if index not in declarator)
        return f"{specifiers} {self.source.edited(i for i in indices if i in declarator)}"

    def name(self, declarator: range) -> int:
        ignored = self.words | {"const", "volatile", "thread", "device", "constant"}
        for index in declarator:
            if self.source.is_word(index) and self.source[index] not in ignored:
                return index
        raise self.source.tokens[declarator.start].error("expected a variable's name here")
