"""mk.timeit"""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from .. import _core

if TYPE_CHECKING:
    from collections.abc import Callable

    from .._types import DeviceLike

#: Long enough to hide the one wait at its end.
_BURST_SECONDS = 0.005
_MOST_CALLS, _MOST_BURSTS, _FEWEST_BURSTS = 1000, 15, 3
_ENOUGH_SECONDS = 0.1


def timeit(call: Callable[[], object], *, device: DeviceLike = None) -> float:
    """The median seconds of the work that `call` queues on `device`, or on any device.

    A first call, which may compile, does not count. The others go back to back, in bursts.

    >>> x = mk.ones(1000)
    >>> mk.timeit(lambda: x + x) > 0
    True
    """
    if not callable(call):
        raise TypeError(f"timeit: takes a function, not a {type(call).__name__}; pass a lambda")

    def burst(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            call()
        _core.synchronize(device)
        return (time.perf_counter() - start) / count

    burst(1)
    once = max(burst(1), _BURST_SECONDS / _MOST_CALLS)
    count = int(_BURST_SECONDS / once) + 1
    bursts = min(max(int(_ENOUGH_SECONDS / (once * count)), _FEWEST_BURSTS), _MOST_BURSTS) | 1
    return sorted(burst(count) for _ in range(bursts))[bursts // 2]
