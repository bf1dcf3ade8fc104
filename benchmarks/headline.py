"""Times the headline ops beside PyTorch on an NVIDIA GPU, and beside NumPy on the CPU.

Data is on the device, each call is timed to completion, and each result is checked first.
"""

import argparse
import importlib
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import metal_kernels as mk
import numpy as np

ROUNDS = 7
CALLS_PER_ROUND = 9


@dataclass(frozen=True)
class Contest:
    name: str
    ours: Callable[[], Any]
    peers: Callable[[], Any]
    target: float | None = None  # The least speed wanted, as a multiple of the peer's.


def median_seconds(calls: list[Callable[[], Any]], waits: list[Callable[[], Any]]) -> list[float]:
    """Takes the calls in turn, so that a change in the machine's state falls on all alike."""
    samples: list[list[float]] = [[] for _ in calls]
    for _ in range(ROUNDS):
        for call, wait, times in zip(calls, waits, samples, strict=True):
            for _ in range(CALLS_PER_ROUND):
                start = time.perf_counter()
                call()
                wait()
                times.append(time.perf_counter() - start)
    return [statistics.median(times) for times in samples]


def gpu_contests(torch: Any) -> Iterator[Contest]:
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.manual_seed(0)
    t = torch.randn(2**28, device="cuda") + 0.25
    d = mk.from_dlpack(t)
    yield Contest("relu, 2^28 float32", lambda: mk.relu(d), lambda: torch.relu(t), 0.95)
    yield Contest("sum, 2^28 float32", lambda: mk.sum(d), lambda: torch.sum(t), 0.95)
    s, u = torch.randn(2, 4096, 4096, device="cuda")
    a, b = mk.from_dlpack(s), mk.from_dlpack(u)
    yield Contest(
        "tiled matmul, 4096 float32", lambda: mk.matmul(a, b, algorithm="tiled"), lambda: s @ u, 0.8
    )


def cpu_contests() -> Iterator[Contest]:
    x = np.random.default_rng(0).standard_normal(2**24, "float32") + 0.25
    yield Contest("sum, 2^24 float32", lambda: mk.sum(x, device="cpu"), x.sum, 2)
    yield Contest("relu, 2^24 float32", lambda: mk.relu(x, device="cpu"), lambda: np.maximum(x, 0))


def agree(ours: Any, peers: Any) -> bool:
    got, expected = np.asarray(ours), np.asarray(peers.cpu() if hasattr(peers, "cpu") else peers)
    return bool(np.abs(got - expected).max() <= 1e-4 * np.abs(expected).max())


def run(contests: Iterator[Contest], peer: str, wait_for_peer: Callable[[], Any]) -> bool:
    print(f"{'':28}{'ours, us':>10}{peer + ', us':>14}{'speed':>8}{'target':>8}")
    good = True
    for contest in contests:
        right = agree(contest.ours(), contest.peers())
        ours, peers = median_seconds([contest.ours, contest.peers], [mk.synchronize, wait_for_peer])
        met = peers / ours >= (contest.target or 0)
        note = "" if right and met else "  MISSED" if right else "  WRONG RESULT"
        figures = f"{ours * 1e6:10.0f}{peers * 1e6:14.0f}{peers / ours:8.2f}"
        print(f"{contest.name:28}{figures}{contest.target or '':>8}{note}")
        good &= right and met
    return good


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cuda", "cpu"])
    kind = parser.parse_args().device
    print(mk.zeros(0, device=kind).device.name)
    if kind == "cpu":
        return 0 if run(cpu_contests(), "NumPy", lambda: None) else 1
    torch = importlib.import_module("torch")
    return 0 if run(gpu_contests(torch), "PyTorch", torch.cuda.synchronize) else 1


if __name__ == "__main__":
    sys.exit(main())
