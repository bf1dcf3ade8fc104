"""mk.timeit, mk.autotune and Kernel.max_group_size."""

import dataclasses
import functools
import time
from types import SimpleNamespace

import metal_kernels as mk
import numpy as np
import pytest
from numpy.testing import assert_array_equal

SOURCE = """
[[max_total_threads_per_threadgroup(96)]]
kernel void add(device float* x, constant float& step, uint i [[thread_position_in_grid]]) {
  x[i] += step;
}"""


@pytest.fixture(scope="module")
def lib():
    return mk.compile(SOURCE)


@pytest.fixture(autouse=True)
def clock(monkeypatch, tmp_path):
    """It moves only as a test says, and the cache starts empty."""
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    monkeypatch.setattr("metal_kernels._tuning.timing._MOST_CALLS", 2)
    monkeypatch.setenv("METAL_KERNELS_CACHE_DIR", str(tmp_path))

    def advance(seconds):
        now[0] += seconds

    return advance


def test_timeit_leaves_out_the_first_call_and_outliers(clock):
    times = iter([9, 1, 1, 5, 1])
    assert mk.timeit(lambda: clock(next(times))) == 1


def test_max_group_size(lib, device):
    assert lib.add.max_group_size(device) == 96
    assert mk.compile(SOURCE, sanitize=True).add.max_group_size(device) == 96


def test_the_fastest_that_launches_wins_and_the_arguments_change_once(lib, device, clock, capsys):
    def launch(x, group):
        lib.add(x, 1.0, group_size=group)
        clock(abs(group - 64) + 1)

    tuned, x = mk.autotune(launch, {"group": [32, 64, 96, 128]}), mk.arange(300.0, device=device)
    tuned(x)
    assert_array_equal(x, np.arange(300) + 1)
    assert tuned.best(x) == {"group": 64}
    lines = capsys.readouterr().err.splitlines()
    assert len(lines) == 4
    assert lines[3].startswith("launch [4/4] group=128: skipped: add: ")


def test_one_that_cannot_compile_is_skipped_and_all_is_an_error():
    def launch(text):
        mk.compile(text)

    assert mk.autotune(launch, {"text": ["nonsense", SOURCE]}).best() == {"text": SOURCE}
    with pytest.raises(mk.Error, match=r"no configuration runs.*nonsense"):
        mk.autotune(launch, {"text": ["nonsense"]})()


@pytest.mark.parametrize("returns", [False, True])
def test_one_whose_results_differ_is_refused(clock, returns):
    def launch(arrays, step):
        clock(1 / step)
        return np.add(arrays["x"], step, out=None if returns else arrays["x"])[: 2 * returns]

    arrays = {"x": np.array([1, np.nan], "float32")}
    with pytest.warns(RuntimeWarning, match="refused step=2, whose"):
        assert mk.autotune(launch, {"step": [2, 1, 1.00001]}).best(arrays) == {"step": 1.00001}
    with pytest.raises(mk.Error, match="step=1 differ from those of step=2"):
        mk.autotune(launch, {"step": [1, 2]})(arrays)
    assert mk.autotune(launch, {"step": [1, 2]}, tolerance=0.6).best(arrays) == {"step": 2}


def test_the_winner_is_remembered_for_its_key_and_source(capsys):
    def is_tuned_anew(length, source="", **options):
        mk.autotune(lambda x, n: source, {"n": [1, 2]}, **options)(np.zeros(length))
        return bool(capsys.readouterr().err)

    assert [is_tuned_anew(n) for n in (3, 3, 4)] == [True, False, True]
    assert is_tuned_anew(3, "edited")
    assert [is_tuned_anew(n, key=lambda x: x.size // 8) for n in (3, 4, 8)] == [True, False, True]


def test_other_macros_and_sources_behind_a_function_tune_anew(capsys):
    def is_tuned_anew(source, macro):
        helper = functools.cache(lambda: source)
        library = mk.compile(SOURCE, defines={"MACRO": macro})
        mk.autotune(lambda library, n: helper(), {"n": [1]})(library)
        return bool(capsys.readouterr().err)

    assert [is_tuned_anew(*x) for x in ("a1", "a1", "b1", "a2")] == [True, False, True, True]


def test_functions_that_differ_in_a_number_have_their_own_winners(clock):
    def best_up_to(limit):
        def launch(n):
            if n > limit:
                raise ValueError("too large")
            clock(1 / n)

        return mk.autotune(launch, {"n": [2, 4]}, progress=False).best()["n"]

    assert [best_up_to(4), best_up_to(2)] == [4, 2]


@dataclasses.dataclass(frozen=True)
class Frozen:
    x: object
    others: list


@pytest.mark.parametrize("record", [Frozen, SimpleNamespace])
def test_arrays_in_a_record_are_copied(record):
    def launch(state, n):
        state.x[...] += 1

    state = record(x=np.arange(3), others=[])
    state.others.append(state)
    mk.autotune(launch, {"n": [1, 2]}, progress=False)(state)
    assert_array_equal(state.x, [1, 2, 3])


@pytest.mark.parametrize("library", [mk, np])
def test_trials_draw_from_copies_of_a_generator(library):
    draw = mk.autotune(lambda rng, n: rng.random(8), {"n": [1, 2]}, progress=False)
    assert_array_equal(draw(library.random.default_rng(0)), library.random.default_rng(0).random(8))


def test_timeit_needs_a_function():
    with pytest.raises(TypeError, match="pass a lambda"):
        mk.timeit(np.ones(3))


def test_a_bug_in_the_function_is_not_hidden():
    with pytest.raises(TypeError, match="unexpected keyword argument 'tile'"):
        mk.autotune(lambda: None, {"tile": [1]})()


@pytest.mark.parametrize(("choices", "message"), [(8, "give a list"), ([], "at least one")])
def test_bad_choices(choices, message):
    with pytest.raises((TypeError, ValueError), match=f"'tile'.*{message}"):
        mk.autotune(print, {"tile": choices})
