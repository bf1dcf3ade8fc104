"""mk.capture. The stand-in's trace holds the number of commands that it recorded."""

import metal_kernels as mk
import pytest
import stand_in


@pytest.fixture
def trace(tmp_path):
    with stand_in.settings(capture_enabled=1):
        yield tmp_path / "ünï code.gputrace"


def queue_launches(count):
    x = mk.asarray([1, -2], device="metal")
    for _ in range(count):
        x = mk.relu(x)


def recorded(trace):
    return int((trace / "commands").read_text())


def test_a_trace_holds_the_work_of_the_block_and_no_other(trace):
    x = mk.asarray([1, -2], device="metal")
    x = x + 1 + 1  # The second is left in an open command buffer.
    with mk.capture(str(trace)):
        x = x + 1 + 1 + 1
    assert (x + 1).numpy().tolist() == [7, 4]
    assert recorded(trace) == 3


def test_an_exception_ends_the_capture(trace):
    with pytest.raises(ZeroDivisionError), mk.capture(trace):
        raise ZeroDivisionError
    assert recorded(trace) == 0


def test_a_gpu_fault_ends_the_capture(trace):
    failing = stand_in.settings(failing_command_buffers=1)
    with failing, pytest.raises(mk.DeviceError, match="injected"), mk.capture(trace):
        queue_launches(1)
    assert recorded(trace) == 0


def test_captures_do_not_nest(trace):
    with mk.capture(trace):
        with pytest.raises(mk.DeviceError, match="another"), mk.capture(trace.with_stem("inner")):
            pytest.fail("the block ran")
        queue_launches(1)
    assert recorded(trace) == 1


def test_a_capture_that_is_not_enabled_names_the_variable(tmp_path):
    refused = pytest.raises(mk.DeviceError, match="MTL_CAPTURE_ENABLED=1")
    with refused, mk.capture(tmp_path / "new.gputrace"):
        pytest.fail("the block ran")


@pytest.mark.parametrize(
    ("stem", "error", "words"),
    [("x" * 300, mk.DeviceError, "cannot create the document"), ("\udcff", ValueError, "UTF-8")],
    ids=["too long", "not UTF-8"],
)
def test_a_path_that_metal_cannot_use_is_refused(trace, stem, error, words):
    with pytest.raises(error, match=words), mk.capture(trace.with_stem(stem)):
        pytest.fail("the block ran")
