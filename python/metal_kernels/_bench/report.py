"""The results as tables, as JSON and as a plot."""

import importlib
import json
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from .contest import Result
from .first_call import FirstCall
from .short import ShortResult

GRID_TARGET = 1.7


@dataclass
class Report:
    device: str
    kind: str
    versions: dict[str, str]
    copy_rate: float = 0  # Bytes in a second.
    results: list[Result] = field(default_factory=list)
    first_calls: list[FirstCall] = field(default_factory=list)
    short: list[ShortResult] = field(default_factory=list)

    @property
    def all_right(self) -> bool:
        return all(r.right for r in self.results) and all(r.right for r in self.short)

    @property
    def grid_speed(self) -> float | None:
        speeds = [r.speed for r in self.results if r.case.suite == "grid" and r.speed]
        return statistics.geometric_mean(speeds) if speeds else None


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if number < text_columns else cell.rjust(width)
            for number, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in (header, *rows)
    )


def _us(seconds: float | None) -> str:
    return "" if seconds is None else f"{seconds * 1e6:.{1 if seconds < 1e-4 else 0}f}"


def _ratio(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}"


def _verdict(right: bool, missed: bool = False) -> str:
    return "WRONG" if not right else "missed" if missed else ""


def _contest_table(report: Report) -> str:
    peers = list(dict.fromkeys(name for result in report.results for name in result.peers))
    rows = [
        [
            r.case.name,
            _us(r.total),
            _us(r.kernel),
            *(_us(r.peers.get(name)) for name in peers),
            _ratio(r.speed),
            _ratio(r.of_limit),
            _verdict(r.right, r.missed),
        ]
        for r in report.results
    ]
    lines = [
        _table(["", "total", "kernel", *peers, "speed", "of limit", ""], rows),
        "speed: the fastest peer's time over our total.",
        f"of limit: our total over a copy of as many bytes, at {report.copy_rate / 1e9:.0f} GB/s.",
    ]
    if report.grid_speed:
        target = f" (target {GRID_TARGET})" if report.kind == "cuda" else ""
        lines.append(f"Geometric mean of the grid's speeds: {report.grid_speed:.2f}{target}")
    return "\n".join(lines)


def as_text(report: Report) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in report.versions.items())
    parts = [f"{report.device}; {versions}. Times are medians, in microseconds."]
    if report.results:
        parts.append(_contest_table(report))
    if report.first_calls:
        rows = [
            [c.name, _us(c.imported), _us(c.first), _us(c.later), _verdict(True, c.missed)]
            for c in report.first_calls
        ]
        parts.append(_table(["1000x1000, new process", "import", "first", "later", ""], rows))
    if report.short:
        rows = [
            [r.job, r.where, _us(r.first), _us(r.total), _us(r.kernel), _verdict(r.right)]
            for r in report.short
        ]
        parts.append(_table(["NumPy in and out", "", "first", "total", "kernel", ""], rows, 2))
    return "\n\n".join(parts)


def write_json(report: Report, path: Path) -> None:
    document = {"format": 1, **asdict(report), "grid_speed": report.grid_speed}
    for entry, result in zip(document["results"], report.results, strict=True):
        entry.update(name=result.case.name, speed=result.speed, missed=result.missed)
    path.write_text(json.dumps(document, indent=1) + "\n", "utf-8")


def figure_class() -> Any:
    try:
        return importlib.import_module("matplotlib.figure").Figure
    except ImportError:
        raise ValueError("--plot needs matplotlib: install it, or the `bench` extra") from None


def write_plot(report: Report, path: Path) -> None:
    shown = [r for r in report.results if r.case.suite == "grid"] or report.results
    speeds = [result.speed or 1 for result in shown]
    figure = figure_class()(figsize=(8, 1.2 + 0.2 * len(shown)), layout="constrained")
    axes = figure.subplots()
    colours = ["tab:blue" if speed >= 1 else "tab:red" for speed in speeds]
    bars = axes.barh([r.case.name for r in shown], [s - 1 for s in speeds], left=1, color=colours)
    axes.bar_label(bars, [f"{speed:.2f}" for speed in speeds], padding=3, fontsize=8)
    axes.set_xscale("log", base=2)
    axes.set_xlim(min(speeds) / 1.5, max(speeds) * 1.5)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_ylim(len(shown), -1)
    axes.tick_params(labelsize=8)
    peers = " and ".join(dict.fromkeys(name for result in shown for name in result.peers))
    axes.set(title=report.device, xlabel=f"Speed, as a multiple of the fastest of {peers}")
    figure.savefig(path, dpi=100)
