"""That the benchmark works and tells the truth. Nothing here depends on how long anything takes."""

import json

import metal_kernels as mk
import numpy as np
import pytest
from metal_kernels._bench import timing
from metal_kernels._bench.cases import Case, cases_for, shrunk
from metal_kernels._bench.contest import Result, run_case
from metal_kernels._bench.libraries import Library, Ours
from metal_kernels._cli import main


@pytest.fixture(autouse=True)
def few_calls(monkeypatch):
    monkeypatch.setattr(timing, "_ROUNDS", 1)
    monkeypatch.setattr(timing, "_MOST_CALLS_PER_ROUND", 1)


def test_a_run_prints_tables_and_writes_json_and_a_plot(tmp_path, capsys):
    figures, plot = tmp_path / "figures.json", tmp_path / "speeds.png"
    options = ["--device", "cpu", "--shrink", "64", "--json", str(figures), "--plot", str(plot)]
    assert main(["bench", *options]) == 0
    printed = capsys.readouterr()
    for text in ("sum, axis 1, 64x64", "Geometric mean", "new process", "CPU, 1 thread"):
        assert text in printed.out
    assert f"[1/{len(cases_for('cpu'))}]" in printed.err
    results = json.loads(figures.read_text())["results"]
    assert len(results) == len(cases_for("cpu"))
    assert all(r["speed"] == r["peers"]["NumPy"] / r["total"] for r in results)
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_the_gpu_cases_run_and_are_verified(device):
    for case in cases_for("cuda"):
        small = shrunk(case, 2**14 if len(case.shape) == 1 or 16 in case.shape else 128)
        assert run_case(small, Ours(device), [Library(np)], 1e9, pytest.fail).right, case.name


@pytest.mark.parametrize("op", ["relu", "sum", "argmax", "cumsum", "any", "all"])
def test_a_wrong_result_fails_the_run(op, monkeypatch, capsys):
    real = getattr(mk, op)

    def wrong(*operands):
        result = real(*operands)
        return result == 0 if op in ("any", "all") else result + 1

    monkeypatch.setattr(mk, op, wrong)
    assert main(["bench", "--device", "cpu", "--shrink", "128", "--suite", "grid"]) == 1
    flagged = [line for line in capsys.readouterr().out.splitlines() if line.endswith("WRONG")]
    assert flagged
    assert all(line.startswith(op) for line in flagged)


def test_targets_are_judged_against_the_fastest_peer_and_the_limit():
    case = Case("grid", "sum", (9,), least_speed=0.95, most_of_limit=1.4)

    def missed(total, limit):
        return Result(case, True, total, None, limit, {"slow": 9, "fast": 1}).missed

    assert [missed(1, 1), missed(1.1, 1), missed(1, 0.7)] == [False, True, True]


def test_a_bad_output_is_refused_before_the_run(tmp_path, capsys):
    assert main(["bench", "--json", str(tmp_path / "absent" / "figures.json")]) == 1
    assert main(["bench", "--plot", str(tmp_path / "speeds.txt")]) == 1
    assert [line[:21] for line in capsys.readouterr().err.splitlines()] == [
        "metal-kernels: cannot"
    ] * 2
