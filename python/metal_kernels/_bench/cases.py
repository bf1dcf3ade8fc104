"""What is timed, and the target that each case is held to."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Case:
    suite: str
    op: str
    shape: Shape
    axis: int | None = None
    dtype: str = "float32"
    transposed: tuple[int, ...] = ()  # Which operands are stored with their axes reversed.
    from_host: bool = False  # NumPy arrays in and out, rather than data on the device.
    least_speed: float | None = None  # As a multiple of the fastest peer's.
    most_of_limit: float | None = None  # As a multiple of the time that its bytes take to copy.

    @property
    def name(self) -> str:
        parts = [self.op if self.axis is None else f"{self.op}, axis {self.axis}"]
        parts.append("x".join(map(str, self.shape)))
        parts += [self.dtype] if self.dtype != "float32" else []
        parts += [f"{'ab'[operand]}.T" for operand in self.transposed]
        return ", ".join(parts + (["NumPy in and out"] if self.from_host else []))


_GRID_OPS: list[tuple[str, int | None]] = [
    ("relu", None),
    ("sum", None),
    ("sum", 0),
    ("sum", 1),
    ("argmax", 1),
    ("cumsum", 0),
    ("cumsum", 1),
    ("any", None),
    ("all", None),
]


def _cells(suite: str, shape: Shape, large: bool = True) -> Iterator[Case]:
    for op, axis in _GRID_OPS:
        limit = 2 if op == "cumsum" else 1.4
        yield Case(suite, op, shape, axis, most_of_limit=limit if large else None)


def _gpu_cases() -> Iterator[Case]:
    for shape in [(1000, 1000), (8192, 8192), (4194304, 16), (16, 4194304)]:
        yield from (replace(c, least_speed=0.95) for c in _cells("grid", shape, shape[0] != 1000))
    yield from _cells("spots", (8191, 8193))
    yield from (case for case in _cells("spots", (256, 1024, 256)) if case.axis == 1)
    yield from (replace(case, transposed=(0,)) for case in _cells("spots", (8192, 8192)))
    for dtype in ("float16", "int64"):
        yield from (replace(case, dtype=dtype) for case in _cells("spots", (8192, 8192)))
    square = Case("matmul", "matmul", (4096, 4096), least_speed=0.9)
    yield square
    yield replace(square, shape=(4097, 4097), least_speed=0.75)
    yield from (replace(square, transposed=(operand,), least_speed=0.75) for operand in (0, 1))
    yield replace(square, dtype="float16", least_speed=0.15)
    yield from (Case("long", op, (2**28,), least_speed=0.95) for op in ("relu", "sum"))
    yield Case("calls", "relu", (1000,), least_speed=1)
    yield Case("calls", "user kernel", (1000,), least_speed=1)
    yield Case("calls", "relu", (2**26,), from_host=True, least_speed=2)


def _cpu_cases() -> Iterator[Case]:
    for op, speed in [("relu", 1.3), ("sum", 2), ("cumsum", 4)]:
        yield Case("long", op, (2**24,), least_speed=speed)
    for shape in [(4096, 4096), (1048576, 16), (16, 1048576)]:
        yield from (replace(c, least_speed=0.9) for c in _cells("grid", shape, large=False))
        for op in ("add", "less"):
            yield Case("spots", op, shape, least_speed=0.9)
        for op in ("prod", "max", "argmax", "count_nonzero", "cumprod"):
            yield from (Case("spots", op, shape, axis, least_speed=0.9) for axis in (0, 1))
    yield Case("matmul", "matmul", (1024, 1024), least_speed=0.25)
    yield Case("calls", "relu", (1000,))


def cases_for(kind: str) -> list[Case]:
    """Metal has NVIDIA's cases but no targets, since none has been measured there."""
    cases = list(_cpu_cases() if kind == "cpu" else _gpu_cases())
    if kind == "metal":
        return [replace(case, least_speed=None, most_of_limit=None) for case in cases]
    return cases


def shrunk(case: Case, factor: int) -> Case:
    """The case with its long axes divided by `factor`. Its targets no longer apply."""
    if factor == 1:
        return case
    shape = tuple(size if size <= 16 else max(17, size // factor) for size in case.shape)
    return replace(case, shape=shape, least_speed=None, most_of_limit=None)
