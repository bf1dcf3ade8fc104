"""Makes a group, a scan or an unfused op into something that runs."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .. import _core
from .._arrays.views import Layout
from .emit import Kernel, Output, Request, source_of
from .graph import Load, Matmul, Scalar, in_order, loads_of, wide
from .group import accumulator_size, largest_first, long_axes

if TYPE_CHECKING:
    from collections.abc import Callable, Container, Sequence

    from .._core import Device, NativeLibrary
    from .._kernels.builds import Builds
    from .graph import Buffer, Call, Fold, Scan, Shape
    from .group import Group

_SOURCES_KEPT = 512


class Step(NamedTuple):
    #: Each with the layout that it is seen in, unless that is its own.
    reads: list[tuple[Buffer, Layout | None]]
    results: Sequence[Buffer]
    #: A generated op, the algorithm of a matmul, or a function of arrays.
    op: _core.Formula | str | Callable[..., Any]
    sources: Callable[[], list[str]]


def call_step(call: Call) -> Step:
    reads = []
    for load, shape in zip(call.exprs, call.shapes, strict=True):
        assert isinstance(load, Load)
        layout = Layout(shape, load.strides, load.offset)
        reads.append((load.buffer, None if layout == load.buffer.layout else layout))
    op = call.function
    return Step(reads, call.results, op.algorithm if isinstance(op, Matmul) else op, list)


def group_step(name: str, group: Group, wanted: Container[Buffer], device: Device) -> Step:
    """`wanted` has the buffers that are read outside the group."""
    totals = [total for fold in group.folds for total in fold.results if total in wanted]
    stores = [Output(task.results[0].dtype, task.exprs[0]) for task in group.stores]
    finishes = [Output(task.results[0].dtype, task.exprs[0]) for task in group.finishes]
    kernel = _kernel(
        name, group.inputs(), group.stages, stores, finishes + list(map(_itself, totals))
    )

    whole = [task.results[0] for task in group.stores]
    by_row = [task.results[0] for task in group.finishes] + totals
    outputs = [buffer.layout for buffer in whole] + [_by_row(x.layout, group) for x in by_row]
    inputs = [Layout(group.shape, load.strides, load.offset) for load in kernel.inputs]
    kinds = _core.FormulaKind
    kind = kinds.whole_rows if group.needs_whole_rows else kinds.fold if group.stages else kinds.map
    return _step(kernel, kind, group.shape, group.axes, inputs, outputs, whole + by_row, device)


def scan_step(name: str, scan: Scan, device: Device) -> Step:
    def in_scan_order(layout: Layout) -> Layout:
        if not scan.reverse:
            return layout
        strides = list(layout.strides)
        strides[scan.axis] *= -1
        last = (scan.shape[scan.axis] - 1) * layout.strides[scan.axis]
        return Layout(scan.shape, tuple(strides), layout.offset + last)

    loads = largest_first(loads_of(scan.exprs), scan.shape)
    kernel = _kernel(name, loads, [[scan]], [], list(map(_itself, scan.results)))
    inputs = [in_scan_order(Layout(scan.shape, load.strides, load.offset)) for load in loads]
    outputs = [in_scan_order(result.layout) for result in scan.results]
    kind = _core.FormulaKind.scan
    return _step(kernel, kind, scan.shape, (scan.axis,), inputs, outputs, scan.results, device)


def _itself(total: Buffer) -> Output:
    return Output(total.dtype, Load(total.dtype, total, (), 0))


def _by_row(layout: Layout, group: Group) -> Layout:
    """An array with a value for each row, as seen from the group's own axes."""
    steps = (step for _, step in long_axes(layout.shape, layout.strides))
    moves = [size != 1 and axis not in group.axes for axis, size in enumerate(group.shape)]
    return Layout(group.shape, tuple(next(steps) if moving else 0 for moving in moves))


def _kernel(
    name: str,
    inputs: Sequence[Load],
    stages: Sequence[Sequence[Fold | Scan]],
    stores: Sequence[Output],
    finishes: Sequence[Output],
) -> Kernel:
    exprs = [output.expr for output in (*stores, *finishes)]
    exprs += [expr for stage in stages for task in stage for expr in task.exprs]
    scalars = [x for x in in_order(exprs) if isinstance(x, Scalar) and not x.is_literal]
    is_scan = any(hasattr(task, "axis") for stage in stages for task in stage)
    moved: list[Load | Output] = [*inputs, *stores, *(finishes if is_scan else ())]
    widest = max((item.dtype.itemsize for item in moved), default=1)
    # A pack's accumulators must fit in registers and threadgroup memory too.
    quarter = _accumulator_size(stages) // 4
    element_size = max(widest, 1 << (max(quarter, 1) - 1).bit_length())
    return Kernel(name, inputs, scalars, stages, stores, finishes, element_size)


def _accumulator_size(stages: Sequence[Sequence[Fold | Scan]]) -> int:
    members = ([x.dtype for task in stage for x in task.monoid.combined] for stage in stages)
    return max(map(accumulator_size, members), default=0)


def _packed(scalars: Sequence[Scalar]) -> bytes:
    if not scalars:
        return b""
    record = np.zeros((), np.dtype([("", wide(scalar.dtype)) for scalar in scalars], align=True))
    record[()] = tuple(scalar.value.astype(wide(scalar.dtype)) for scalar in scalars)
    return record.tobytes()


def _step(
    kernel: Kernel,
    kind: _core.FormulaKind,
    shape: Shape,
    axes: Shape,
    inputs: Sequence[Layout],
    outputs: Sequence[Layout],
    results: Sequence[Buffer],
    device: Device,
) -> Step:
    in_use: list[NativeLibrary] = []

    def generate(device: Device, request: tuple[str, bool, bool, int]) -> NativeLibrary:
        in_use.append(library_for(source_of(kernel, Request(*request)), device))
        return in_use[-1]

    formula = _core.Formula(
        device,
        kind,
        shape,
        axes,
        [(layout.strides, layout.offset) for layout in inputs],
        [(layout.strides, layout.offset) for layout in outputs],
        [(result.dtype, result.layout.shape, result.layout.strides) for result in results],
        kernel.element_size,
        _accumulator_size(kernel.stages),
        _packed(kernel.scalars),
        generate,
    )

    def sources() -> list[str]:
        return [source_of(kernel, Request(*request)) for request in formula.requests()]

    return Step([(load.buffer, None) for load in kernel.inputs], results, formula, sources)


def library_for(source: str, device: Device) -> NativeLibrary:
    return _builds_of(source).library_for("", device)


@functools.lru_cache(maxsize=_SOURCES_KEPT)
def _builds_of(source: str) -> Builds:
    """The toolchain keeps what it builds on disk too."""
    from .._kernels.builds import Builds, public_errors
    from .._toolchain.program import Program

    with public_errors():
        return Builds(Program.from_source(source))
