"""Other Macs, each of which takes a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

EXAMINED = Path(__file__).parents[1] / "examined.sh"
SELFTEST = ["-m", "metal_kernels", "selftest", "--device", "metal"]


def python(settings, *arguments, launcher=()):
    return subprocess.run(
        [*launcher, sys.executable, *arguments],
        env={**os.environ, "STAND_IN": settings},
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize(
    "settings",
    [
        "virtual_gpu=1",
        "max_group_size=896",
        "max_group_size=96",
        "max_group_size=32",
        "refuse_metallib_pipelines=1",
    ],
)
def test_every_op_is_right(settings):
    run = python(settings, *SELFTEST)
    assert run.returncode == 0, run.stdout + run.stderr


def test_selftest_carries_on_past_a_failure_and_reports_it():
    run = python("failing_command_buffers=1", *SELFTEST)
    assert run.returncode == 1
    assert "injected failure" in run.stdout
    assert " passed, 1 failed" in run.stdout


def test_with_no_gpu_the_cpu_is_the_default_and_asking_for_metal_says_why():
    code = "import metal_kernels as mk; print(mk.default_device()); mk.relu([1], device='metal')"
    run = python("no_device=1", "-c", code)
    assert run.stdout == "cpu\n"
    assert "DeviceError: there is no 'metal' device: Metal finds no GPU" in run.stderr


def test_import_and_cpu_work_open_no_gpu():
    code = "import stand_in; stand_in.mk.relu([1], device='cpu'); print(stand_in.count('devices'))"
    assert python("", "-c", code).stdout == "0\n"


def test_work_can_still_be_queued_at_exit():
    code = "import metal_kernels as mk; x = mk.zeros(9, 'int8', device='metal') + 1 + 2"
    run = python("", "-c", code)
    assert (run.returncode, run.stderr) == (0, "")


def test_a_breach_fails_the_run_even_where_a_test_ignores_it():
    child = "import numpy, stand_in; stand_in.MetalTensor(numpy.zeros(0))"
    parent = f"import subprocess as s, sys; s.run([sys.executable, '-c', {child!r}], stderr=s.PIPE)"
    run = python("", "-c", parent, launcher=[EXAMINED])
    assert run.returncode != 0
    assert "Metal stand-in: a buffer is empty" in run.stderr
