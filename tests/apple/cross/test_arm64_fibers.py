"""Runs the arm64 fiber switch under qemu. Linux and macOS save the same registers."""

import subprocess
from pathlib import Path

import pytest
from cross_tools import REPOSITORY, find_tool, run

FIBER = REPOSITORY / "csrc/backends/cpu/fiber.cpp"


def compile_for_arm64(*arguments):
    run(find_tool("aarch64-linux-gnu-g++"), "-std=c++20", "-O2", f"-I{REPOSITORY}/csrc", *arguments)


@pytest.fixture(scope="module")
def run_driver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fibers")
    compile_for_arm64("-c", Path(__file__).with_name("fiber_driver.cpp"), "-o", folder / "driver.o")

    def run_with(fiber_source):
        (folder / "fiber.cpp").write_text(fiber_source)
        program = folder / "driver"
        compile_for_arm64("-static", folder / "driver.o", folder / "fiber.cpp", "-o", program)
        command = [find_tool("qemu-aarch64"), program]
        return subprocess.run(command, capture_output=True, text=True, timeout=60, cwd=folder)

    return run_with


def test_fibers_keep_their_registers_and_their_order(run_driver):
    result = run_driver(FIBER.read_text())
    assert (result.returncode, result.stdout) == (0, "ok\n")


@pytest.mark.parametrize(
    ("old", "new", "finding"),
    [
        ("ldp d14, d15, [sp, #144]", "nop", "callee-saved register"),
        ("ldp x27, x28, [sp, #64]", "ldp x28, x27, [sp, #64]", "callee-saved register"),
        ("- stagger_)", "- stagger_ - 8)", "stack alignment"),
    ],
)
def test_planted_faults_are_found(run_driver, old, new, finding):
    assert old in FIBER.read_text()
    result = run_driver(FIBER.read_text().replace(old, new))
    assert result.returncode != 0
    assert f"wrong: {finding}" in result.stdout
