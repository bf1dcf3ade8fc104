"""Measures how time and memory grow with ten times the array size, source size or kernel count.

    python benchmarks/scaling.py [CASE ...]

Linear growth is a ratio of about 10, or less where a fixed cost dominates. Each measurement has a
process and a cache of its own. Time is processor time, so that a busy machine matters little; it
and the peak memory include the compilers.
"""

import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable

import metal_kernels as mk
import numpy as np

Work = Callable[[], object]

HEADER = "#include <metal_stdlib>\nusing namespace metal;\n"
PARAMETERS = "device float* x, uint i [[thread_position_in_grid]]"
BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def on_arrays(elements: int) -> Work:
    def work() -> None:
        x = np.ones((elements // 1000, 1000), "float32")
        mk.relu(x)
        mk.sum(x, 0)
        mk.cumsum(x, 1)

    return work


def compile_and_call(source: str) -> None:
    library = mk.compile(HEADER + source)
    for name in library.kernels:
        library[name](np.ones(8, "float32"))


def on_source(functions: int) -> Work:
    source = "".join(
        f"inline float f{n}(float v) {{\n  return v > 0.5 ? v * {n}.0 : fma(v, v, 1.0);\n}}\n"
        for n in range(functions)
    )
    calls = "".join(f"  x[i] += f{n}(x[i]);\n" for n in range(0, functions, 50))
    return lambda: compile_and_call(f"{source}kernel void k({PARAMETERS}) {{\n{calls}}}\n")


def on_kernels(kernels: int) -> Work:
    source = "".join(f"kernel void k{n}({PARAMETERS}) {{ x[i] += {n}; }}\n" for n in range(kernels))
    return lambda: compile_and_call(source)


# What makes the work, and its usual size.
CASES: dict[str, tuple[Callable[[int], Work], int]] = {
    "elements": (on_arrays, 10_000_000),
    "functions": (on_source, 1000),
    "kernels": (on_kernels, 50),
}


def usage() -> tuple[float, int]:
    """Processor seconds so far, and the peak bytes of this process or of its largest child."""
    both = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    seconds = sum(used.ru_utime + used.ru_stime for used in both)
    return seconds, max(used.ru_maxrss for used in both) * BYTES_PER_RSS_UNIT


def measure_here(case: str, size: int) -> None:
    work = CASES[case][0](size)
    before, _ = usage()
    work()
    after, peak = usage()
    print(after - before, peak / 1e6)


def measure(case: str, size: int) -> list[float]:
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, __file__, "--here", case, str(size)]
        environment = os.environ | {"METAL_KERNELS_CACHE_DIR": cache}
        return [float(word) for word in subprocess.check_output(command, env=environment).split()]


def report(case: str) -> None:
    size = CASES[case][1]
    usual, large = measure(case, size), measure(case, 10 * size)
    growth = [
        f"{a:.2f} to {b:.2f} {unit} ({b / a:.1f}x)"
        for a, b, unit in zip(usual, large, ("s", "MB"), strict=True)
    ]
    print(f"{size:,} to {10 * size:,} {case}: {', '.join(growth)}", flush=True)


def main(arguments: list[str]) -> None:
    if arguments[:1] == ["--here"]:
        return measure_here(arguments[1], int(arguments[2]))
    if unknown := set(arguments) - set(CASES):
        sys.exit(f"there is no case '{unknown.pop()}'; use {', '.join(CASES)}")
    for case in arguments or CASES:
        report(case)


if __name__ == "__main__":
    main(sys.argv[1:])
