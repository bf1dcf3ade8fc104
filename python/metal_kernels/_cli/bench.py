"""Time the ops beside the installed peers, and check each result."""

import argparse
import sys
from pathlib import Path

import metal_kernels as mk

from .. import _core
from .._bench import report as reports
from .._bench.cases import cases_for, shrunk
from .._bench.contest import copy_rate, run_case
from .._bench.first_call import CALLS, measure_first_call
from .._bench.libraries import Library, Ours, peers_on
from .._bench.short import short_results

_CONTESTS = ["grid", "spots", "matmul", "long", "calls"]
_SUITES = [*_CONTESTS, "first", "short"]


def _at_least_one(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="metal, cuda, cuda:1 or cpu; else the default device")
    parser.add_argument("--suite", nargs="+", choices=_SUITES, default=_SUITES, help="else all")
    parser.add_argument(
        "--shrink", type=_at_least_one, default=1, metavar="N", help="divide long axes by N"
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="write every figure here")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the speeds (.png, .svg)")


def _note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _check_outputs(arguments: argparse.Namespace) -> None:
    """Before the run, so that a mistake does not cost its results."""
    for path in filter(None, (arguments.json, arguments.plot)):
        if path.is_dir() or not path.parent.is_dir():
            raise ValueError(f"cannot write {path}: name a file in a folder that exists")
    if arguments.plot:
        formats = reports.figure_class()().canvas.get_supported_filetypes()
        if arguments.plot.suffix[1:].lower() not in formats:
            raise ValueError(f"cannot draw {arguments.plot}: end its name in .png or .svg")
        if not set(arguments.suite) & set(_CONTESTS):
            raise ValueError(f"--plot needs one of the suites {', '.join(_CONTESTS)}")


def _run_contests(
    report: reports.Report, ours: Ours, peers: list[Library], arguments: argparse.Namespace
) -> None:
    cases = [case for case in cases_for(ours.device.kind) if case.suite in arguments.suite]
    if cases:
        report.copy_rate = copy_rate(ours, 2**28 // arguments.shrink + 4)
    for number, case in enumerate((shrunk(case, arguments.shrink) for case in cases), 1):
        _note(f"[{number}/{len(cases)}] {case.name}")
        try:
            report.results.append(run_case(case, ours, peers, report.copy_rate, _note))
        except (MemoryError, mk.CompileError) as error:
            _note(f"Leaving out {case.name}: {error}")


def run(arguments: argparse.Namespace) -> int:
    _check_outputs(arguments)
    device = _core.find_device(arguments.device)
    peers = peers_on(device, _note)
    versions = {"metal_kernels": mk.__version__} | {p.name: p.module.__version__ for p in peers}
    report = reports.Report(device.name, device.kind, versions)
    if "short" in arguments.suite:  # First, while its kernels are still unused.
        _note("The short report")
        report.short = list(short_results(device, max(2, 1024 // arguments.shrink)))
    _run_contests(report, Ours(device), peers, arguments)
    if "first" in arguments.suite:
        _note("First calls")
        report.first_calls = [measure_first_call(str(device), *call) for call in CALLS]
    print(reports.as_text(report))
    if arguments.json:
        reports.write_json(report, arguments.json)
    if arguments.plot:
        reports.write_plot(report, arguments.plot)
    return 0 if report.all_right else 1
