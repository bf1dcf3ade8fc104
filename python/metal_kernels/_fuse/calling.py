"""Calls a function through its trace, which is made once for each layout of its arguments."""

from __future__ import annotations

from collections import OrderedDict
from typing import TYPE_CHECKING, Any

from .. import _core
from .._ops.compound import outs_in
from .arguments import survey, with_arrays
from .schedule import Schedule
from .trace import Trace

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from .._arrays.array import Array
    from .._core import Device
    from .._types import DeviceLike

_SCHEDULES_KEPT = 1024
_schedules: OrderedDict[object, Schedule] = OrderedDict()


def _is_any(value: object) -> bool:
    return True


def call(
    name: str,
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    out: object,
    device: DeviceLike,
) -> Any:
    if (trace := _core.current_trace()) is not None:
        return _result_in(trace, name, function(*args, **kwargs), out, device)
    surveyed = key, arrays, _ = survey(function, args, kwargs)
    layouts = _core.layout_key(arrays) if out is None and device is None else None
    if (schedule := _schedules.get((name, key, layouts))) is not None:
        return schedule.call(arrays)
    invocation = _Invocation(name, function, args, kwargs, surveyed)
    if layouts:
        return invocation.schedule(None, arrays, layouts).call(arrays)
    schedule, results = invocation.placed(out, device, Schedule.run)
    return schedule.as_returned(results)


def source_of_call(
    name: str,
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    device: DeviceLike,
) -> str:
    invocation = _Invocation(name, function, args, kwargs, survey(function, args, kwargs))
    return invocation.placed(None, device, lambda *_: [])[0].source()


def _result_in(trace: Trace, name: str, result: Any, out: object, device: DeviceLike) -> Any:
    """Within another fused function, a call is simply a part of it."""
    if out is not None and isinstance(result, tuple):
        raise TypeError(f"{name}: mk.fuse cannot trace 'out' here; use the results")
    return trace.deliver(name, result if out is None else trace.array(result), out, device)


class _Invocation:
    """A call that is new, or whose arrays must first be placed."""

    def __init__(
        self,
        name: str,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        surveyed: tuple[object, list[Any], int],
    ) -> None:
        self._name, self._function, self._args, self._kwargs = name, function, args, kwargs
        self._key, self._arrays, self._given = surveyed

    def placed(
        self,
        out: object,
        device: DeviceLike,
        run: Callable[[Schedule, list[Array], Array | None], list[Array]],
    ) -> tuple[Schedule, list[Any]]:
        used = []

        def compute(chosen: Device, arrays: list[Array], target: Array | None) -> list[Array]:
            used.append(self.schedule(chosen, arrays, _core.layout_key(arrays) or chosen))
            return run(used[0], arrays, target)

        results = _core.compound_call(
            self._name, self._named_arrays(), outs_in(out), device, compute
        )
        return used[0], results

    def _named_arrays(self) -> list[tuple[str, object]]:
        """Each with the parameter that it was passed as, where that is plain, for messages."""
        code = getattr(self._function, "__code__", None)
        positional = zip(
            code.co_varnames[: code.co_argcount] if code else (), self._args, strict=False
        )
        names = {id(value): name for name, value in (*positional, *self._kwargs.items())}
        return [(names.get(id(array), "x"), array) for array in self._arrays]

    def _run_traced(self, trace: Trace, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        before = with_arrays((args, kwargs), lambda item: item)
        returned = trace.run(lambda: self._function(*args, **kwargs))
        if with_arrays(before, id, _is_any) != with_arrays((args, kwargs), id, _is_any):
            raise TypeError(
                f"{self._name} changed a list or a dict that it was given, and under mk.fuse its "
                "caller would not see that; return the new values instead"
            )
        return returned

    def schedule(self, device: Device | None, arrays: Sequence[Array], layouts: object) -> Schedule:
        key = (self._name, self._key, layouts)
        if schedule := _schedules.get(key):
            return schedule
        trace = Trace(self._name, device or arrays[0].device, arrays, self._given)
        inputs = iter(trace.inputs)
        given = with_arrays((self._args, self._kwargs), lambda _: trace.loaded(next(inputs)))
        schedule = Schedule(trace, self._run_traced(trace, *given))
        if self._key is not None and trace.is_reusable:
            _schedules[key] = schedule
            if len(_schedules) > _SCHEDULES_KEPT:
                _schedules.popitem(last=False)
        return schedule
