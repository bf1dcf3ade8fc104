"""A traced function's steps, in order, for arrays of one layout on one device."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from . import steps
from .arguments import is_array, with_arrays
from .graph import Call, Fold, Scan, moving_strides
from .group import Group, grouped, needed
from .traced import Traced

if TYPE_CHECKING:
    from collections.abc import Container, Sequence

    from .._arrays.array import Array
    from .._arrays.views import Layout
    from .graph import Buffer, Task
    from .trace import Trace


class Schedule:
    def __init__(self, trace: Trace, returned: object) -> None:
        """`returned` is what the function gave."""
        views: list[tuple[Buffer, Layout | None]] = []

        placed: dict[int, tuple[Buffer, Layout | None]] = {}

        def note(value: object) -> object:
            if not _is_result(trace, value):
                return value
            if id(value) not in placed:
                taken = {buffer for buffer, _ in views}.difference(trace.inputs)
                placed[id(value)] = _in_memory(trace, trace.array(value), taken)
            views.append(placed[id(value)])
            return _PLACE

        self._returned = with_arrays(returned, note, lambda _: True)
        self._is_flat = type(returned) is tuple and all(x is _PLACE for x in self._returned)
        if not views:
            raise TypeError(
                f"{trace.name} returned no array, but {type(returned).__name__}; "
                "a fused function must return an array, or a tuple of them"
            )
        self._steps = _steps_for(trace, [buffer for buffer, _ in views])
        self._constants = list(trace.constants.values())

        made = [buffer for step in self._steps for buffer in step.results]
        numbers = {buffer: i for i, buffer in enumerate([*trace.inputs, *trace.constants, *made])}

        def numbered(reads: list[tuple[Buffer, Layout | None]]) -> list[tuple[int, Layout | None]]:
            return [(numbers[buffer], layout) for buffer, layout in reads]

        self._run = _core.StepSequence(
            len(trace.inputs) + len(trace.constants),
            [(step.op, numbered(step.reads), len(step.results)) for step in self._steps],
            numbered(views),
        ).run

    def run(self, arrays: list[Array], out: Array | None = None) -> list[Array]:
        """If there is one result, it may be written straight to `out`."""
        return self._run(arrays + self._constants, out)

    def call(self, arrays: list[Array]) -> Any:
        """Runs it, and returns what the function would."""
        results = self._run(arrays + self._constants, None)
        return results[0] if self._returned is _PLACE else self.as_returned(results)

    def as_returned(self, results: Sequence[object]) -> Any:
        """The results, in the tuple or whatever else the function had them in."""
        if self._returned is _PLACE:
            return results[0]
        if self._is_flat:
            return tuple(results)
        remaining = iter(results)
        return with_arrays(self._returned, lambda _: next(remaining))

    def source(self) -> str:
        return "\n".join(dict.fromkeys(text for step in self._steps for text in step.sources()))


# Stands for a result in what the function returned.
_PLACE = np.empty(0)


def _is_result(trace: Trace, value: object) -> bool:
    if value is None or isinstance(value, (int, float, str, np.generic, np.dtype)):
        return False
    if isinstance(value, Traced) or is_array(value):
        return True
    raise TypeError(
        f"{trace.name} returned a {type(value).__name__}, in which mk.fuse cannot see arrays; "
        "return them in tuples, named tuples, lists or dicts"
    )


def _in_memory(
    trace: Trace, array: Traced, taken: Container[Buffer]
) -> tuple[Buffer, Layout | None]:
    """Its buffer, and its layout there unless it is the whole of it."""
    expr, load = array.expr, array.in_memory()
    is_total = any(isinstance(x, Fold) and load.buffer in x.results for x in trace.graph.tasks)
    # A fold's own kernel can write that copy. Results that are equal must still change apart.
    if is_total or load.buffer in taken:
        return trace.graph.store_anew(expr, array.shape), None
    whole = load.buffer.layout
    if (array.shape, load.strides, load.offset) == (whole.shape, moving_strides(*whole[:2]), 0):
        return load.buffer, None
    return load.buffer, whole._replace(shape=array.shape, strides=load.strides, offset=load.offset)


def _steps_for(trace: Trace, results: Sequence[Buffer]) -> list[steps.Step]:
    groups = grouped(needed(trace.graph.tasks, results))
    wanted = {*results, *(buffer for group in groups for buffer in _read_from_others(group))}
    prefix = "fused_" + re.sub(r"[\W_]+", "_", trace.name, flags=re.ASCII).strip("_")
    made = []
    for number, group in enumerate(groups):
        name = f"{prefix}{number or ''}"
        if isinstance(group, Group):
            made.append(steps.group_step(name, group, wanted, trace.device))
        elif isinstance(group, Scan):
            made.append(steps.scan_step(name, group, trace.device))
        else:
            assert isinstance(group, Call)
            made.append(steps.call_step(group))
    return made


def _read_from_others(group: Group | Task) -> list[Buffer]:
    return [load.buffer for load in group.inputs()] if isinstance(group, Group) else group.reads()
