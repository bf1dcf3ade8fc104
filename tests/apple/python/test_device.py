"""What Python sees of the back end's queue, memory and errors."""

import gc
import mmap
import signal

import metal_kernels as mk
import numpy as np
import pytest
import stand_in
from numpy.testing import assert_array_equal

X = np.arange(-3, 5, dtype=np.float32)
OUT_OF_MEMORY = 8


def expect_metal_works():
    assert_array_equal(mk.relu(X, device="metal"), np.maximum(X, 0))


def test_small_ops_share_command_buffers_and_do_not_wait():
    total = mk.asarray(X, device="metal")
    commits, waits = stand_in.count("commits"), stand_in.count("waits")
    for _ in range(200):
        total = total + 1
    assert stand_in.count("commits") - commits <= 5
    assert stand_in.count("waits") == waits
    assert_array_equal(total.numpy(), X + 200)


def test_page_aligned_arrays_are_not_copied():
    source, out = (np.frombuffer(mmap.mmap(-1, 4000), np.float32) for _ in range(2))
    source[:] = np.arange(-500, 500)
    wrapped = stand_in.count("no_copy_buffers")
    mk.relu(source, out=out, device="metal")
    assert stand_in.count("no_copy_buffers") == wrapped + 2
    assert_array_equal(out, np.maximum(source, 0))


def test_memory_that_metal_will_not_wrap_is_copied():
    source = np.frombuffer(mmap.mmap(-1, 4000), np.float32)
    with stand_in.settings(refuse_no_copy=1):
        assert_array_equal(mk.add(source, 1, device="metal"), source + 1)


def test_a_numpy_result_is_the_gpus_own_memory_and_frees_it():
    gc.collect()
    mk.empty_cache()
    before = stand_in.count("allocated_bytes")
    result = mk.relu(X, device="metal")
    mk.empty_cache()
    assert stand_in.count("allocated_bytes") > before
    del result
    mk.empty_cache()
    assert stand_in.count("allocated_bytes") == before


def test_a_failed_allocation_is_a_memory_error():
    mk.empty_cache()
    with stand_in.settings(failing_allocations=2), pytest.raises(MemoryError, match="free other"):
        mk.relu(X, device="metal")
    expect_metal_works()


@pytest.mark.parametrize(("code", "error"), [(1, mk.DeviceError), (OUT_OF_MEMORY, MemoryError)])
def test_a_failed_command_buffer_raises_with_the_drivers_words(code, error):
    failing = stand_in.settings(failing_command_buffers=1, command_buffer_error=code)
    with failing, pytest.raises(error, match=rf"injected failure \(code {code}\)"):
        mk.sum(X, device="metal")
    expect_metal_works()


@pytest.mark.parametrize(
    "finish",
    [mk.Array.numpy, np.asarray, lambda array: array[0].item(), lambda _: mk.synchronize()],
    ids=["numpy", "asarray", "item", "synchronize"],
)
def test_lost_work_is_reported_however_its_result_is_asked_for(finish):
    result = mk.relu(mk.asarray(X, device="metal"))
    with stand_in.settings(failing_command_buffers=1), pytest.raises(mk.DeviceError):
        finish(result)
    expect_metal_works()


def test_while_the_gpu_keeps_failing_every_call_says_so():
    with stand_in.settings(failing_command_buffers=1000):
        for _ in range(20):
            with pytest.raises(mk.DeviceError, match="restart the process"):
                mk.sum(X, device="metal")
    expect_metal_works()


@pytest.mark.parametrize("wait", [mk.Array.numpy, lambda _: mk.synchronize()])
def test_ctrl_c_stops_a_wait_and_loses_no_work(wait):
    def interrupt_soon():
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        wait(result)

    result = mk.asarray(X, device="metal") + 1
    handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    with stand_in.settings(stalled=1), pytest.raises(KeyboardInterrupt):
        interrupt_soon()
    signal.signal(signal.SIGALRM, handler)
    assert_array_equal(result.numpy(), X + 1)
    expect_metal_works()


def test_the_leak_check_sees_what_the_back_end_holds():
    mk.relu(mk.asarray(X, device="metal"))
    assert stand_in.passing_objects()["StandInCommandBuffer"] == 1
