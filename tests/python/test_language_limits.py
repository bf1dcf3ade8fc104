"""What cannot be compiled or run is an error, at `mk.compile` or at the first call.

Each runs in a process of its own, so that a crash or a hang fails only that test.
"""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support.cases import Case, N

SECONDS = 60
SCRIPT = """
import json, sys
import metal_kernels as mk
from support.cases import Case, run_alone

name, body, top = sys.argv[1:]
device = next(device for device in mk.devices() if str(device) == name)
try:
    print(json.dumps({"values": run_alone(Case(body, None, top), device)}))
except (mk.CompileError, MemoryError) as error:
    print(json.dumps({"error": str(error)}))
"""


def outcome_of(case, device):
    if device.kind == "metal":
        pytest.skip("Apple's compiler has limits of its own")
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, str(device), case.body, case.top],
        cwd=Path(__file__).parent,
        capture_output=True,
        text=True,
        timeout=SECONDS,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def fill(count):
    """Declares and reads `count` ints, at places that no compiler can foresee."""
    return (
        f"int many[{count}]; for (int k = 0; k < {count}; ++k) many[k] = in[k % 32] + k; BARRIER;"
        f"int found = many[n * {count // 1024 * 32}];"
    )


def locals_of(count):
    return Case(f"{fill(count)} out[i] = found;", N * (count // 1024 * 32))


def test_large_locals_keep_their_values_across_a_barrier(device):
    case = locals_of(4096)
    assert outcome_of(case, device) == {"values": case.expected.tolist()}


@pytest.mark.alone  # A GPU sets that much aside for every thread that it could run.
def test_locals_of_hundreds_of_kilobytes_work_or_are_refused(device):
    case = locals_of(96 * 1024)
    outcome = outcome_of(case, device)
    assert "stack" in outcome.get("error", "") or outcome == {"values": case.expected.tolist()}


BEYOND_THE_STACK = {
    "in_the_kernel": locals_of(2**20),
    "in_a_helper": Case(
        "out[i] = helper(in, n);",
        None,
        "__attribute__((noinline)) int helper(device const int* in, int n) {"
        f"{fill(2**20)} return found; }}",
    ),
}


@pytest.mark.parametrize("case", BEYOND_THE_STACK.values(), ids=BEYOND_THE_STACK)
def test_locals_beyond_the_stack_are_refused(case, device):
    assert "stack" in outcome_of(case, device).get("error", "")


ENDLESS = {
    "linear_function": Case(
        "out[i] = climb<0>();", None, "template <int K> int climb() { return climb<K + 1>(); }"
    ),
    "linear_struct": Case(
        "out[i] = Climb<0>::v;",
        None,
        "template <int K> struct Climb { enum { v = Climb<K + 1>::v }; };",
    ),
    "branching_function": Case(
        "out[i] = fork<int>();",
        None,
        "template <typename> struct Left {}; template <typename> struct Right {};"
        "template <typename T> int fork() { return fork<Left<T>>() + fork<Right<T>>(); }",
    ),
    "branching_struct": Case(
        "out[i] = Fork<1>::v;",
        None,
        "template <ulong K> struct Fork { enum { v = Fork<3 * K>::v + Fork<3 * K + 1>::v }; };",
    ),
}


@pytest.mark.parametrize("case", ENDLESS.values(), ids=ENDLESS)
def test_a_template_that_never_ends_is_refused(case, device):
    assert "template" in outcome_of(case, device).get("error", "")


def test_a_deep_template_that_ends_is_compiled(device):
    top = (
        "template <int K> int descend(int v) { return descend<K - 1>(v) + 1; }"
        "template <> int descend<0>(int v) { return v; }"
    )
    outcome = outcome_of(Case("out[i] = descend<200>(n);", None, top), device)
    assert outcome == {"values": (N + 200).tolist()}
