"""Ctrl-C, exit in the middle of work, and kernels that fault. Each takes a process of its own."""

import textwrap

import pytest
from support.processes import output_of

PRELUDE = '''
import os, signal, threading

SOURCE = """
#include <metal_stdlib>
using namespace metal;

kernel void churn(device uint* out, constant uint& turns, uint i [[thread_position_in_grid]]) {
  uint x = i + 1;
  for (uint turn = 0; turn < turns; ++turn) x = (x ^ (x >> 7)) * 2654435761u + turn;
  x = simd_xor(x);
  if (i == 0 || x == 0) *out = x;
}

kernel void stray(device uint* out, constant ulong& index) { out[index] = 1; }
"""

def endless_sum():
    mk.sum(np.broadcast_to(np.ones(1 << 16, "f4"), (1 << 24, 1 << 16)), 1, device="cpu")

def endless_kernel():
    library.churn(np.zeros(1, "u4"), 100_000, threads=1 << 31, group_size=32, device="cpu")

def press_ctrl_c_during(work):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        work()
    except KeyboardInterrupt:
        print("interrupted", end=" ", flush=True)

def stop_at_third_alarm(work, on_alarm=lambda: None):
    """Signals merge until they are handled, so a call that ignored them would count only one."""
    alarms = []
    def handle(*_):
        on_alarm()
        alarms.append(None)
        if len(alarms) == 3:
            raise KeyboardInterrupt
        signal.setitimer(signal.ITIMER_REAL, 0.01)
    signal.signal(signal.SIGALRM, handle)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.01)
        work()
        signal.setitimer(signal.ITIMER_REAL, 0)
    except KeyboardInterrupt:
        print("interrupted", end=" ", flush=True)
'''


def run(script, **environment):
    return output_of(PRELUDE + textwrap.dedent(script), **environment)


@pytest.mark.smoke
@pytest.mark.parametrize("threads", ["1", "3"])
def test_ctrl_c_stops_an_op(threads):
    script = """
        press_ctrl_c_during(endless_sum)
        print(mk.sum(np.ones(1 << 20, "i4"), device="cpu"))
    """
    assert run(script, METAL_KERNELS_NUM_THREADS=threads) == "interrupted 1048576"


def test_ctrl_c_stops_whole_reductions_and_products():
    script = """
        def ones(*shape):
            return np.broadcast_to(np.ones(shape[-1], "f4"), shape)

        stop_at_third_alarm(lambda: mk.argmax(ones(1 << 24, 1 << 16)))
        stop_at_third_alarm(lambda: mk.matmul(ones(1 << 24, 1 << 16), ones(1 << 16)))
        stop_at_third_alarm(lambda: mk.matmul(ones(1 << 13, 1 << 16), ones(1 << 16, 1 << 13)))
    """
    assert run(script, METAL_KERNELS_DEVICE="cpu").split() == ["interrupted"] * 3


def test_ctrl_c_stops_a_fused_function_between_short_steps():
    script = """
        import functools
        x = mk.eye(700)
        power = mk.fuse(lambda x: functools.reduce(mk.matmul, [x] * 1000))
        power.source(x)
        stop_at_third_alarm(lambda: power(x))
    """
    assert run(script, METAL_KERNELS_DEVICE="cpu", METAL_KERNELS_NUM_THREADS="1") == "interrupted"


def test_ctrl_c_stops_a_users_kernel():
    script = """
        library = mk.compile(SOURCE)
        press_ctrl_c_during(endless_kernel)
        out = np.zeros(1, "u4")
        library.churn(out, 0, threads=2, group_size=2)
        print(out[0])
    """
    assert run(script, METAL_KERNELS_DEVICE="cpu") == "interrupted 3"


def test_a_signal_handler_can_run_ops_inside_an_op():
    script = """
        x = np.ones(1 << 20, "i4")
        stop_at_third_alarm(endless_sum, lambda: print(mk.sum(x, device="cpu"), end=" "))
    """
    assert run(script) == "1048576 1048576 1048576 interrupted"


def test_a_handler_can_run_ops_wherever_the_first_op_runs_python_code():
    """A profile hook stands in for a signal that arrives at each such place."""
    script = """
        import sys
        x, top = np.ones(4, "i4"), sys._getframe()
        def hook(frame, event, _):
            if event == "call" and frame.f_back is not top:
                assert mk.sum(x) == 4
        signal.alarm(60)
        sys.setprofile(hook)
        total = mk.sum(x)
        sys.setprofile(None)
        print(total)
    """
    assert run(script, METAL_KERNELS_DEVICE="cpu") == "4"


def test_ctrl_c_reaches_the_child_of_a_thread():
    script = """
        def fork():
            if os.fork() == 0:
                signal.alarm(120)
                press_ctrl_c_during(endless_sum)
                os._exit(0)
            os.wait()
        thread = threading.Thread(target=fork)
        thread.start()
        thread.join()
    """
    assert run(script) == "interrupted"


def test_exit_with_ops_and_a_users_kernels_queued_is_clean(device):
    script = """
        library, out = mk.compile(SOURCE), mk.zeros(1 << 20, "uint32")
        kept = [out + n for n in range(20)]
        for _ in range(20):
            library.churn(out, 1000, threads=32)
    """
    assert run(script, METAL_KERNELS_DEVICE=str(device)) == ""


def test_exit_with_daemon_threads_inside_ops_is_clean(device):
    script = f"""
        import time
        x = np.ones(1 << 14, "f4")
        def work(started):
            while True:
                mk.relu(x, device="{device}")
                started.set()
        threading.Thread(target=endless_sum, daemon=True).start()
        for _ in range(3):
            started = threading.Event()
            threading.Thread(target=work, args=(started,), daemon=True).start()
            started.wait()

        class Lingering:
            '''Holds Python in its last phase until the threads have asked for the GIL.'''
            def __del__(self, sleep=time.sleep):
                sleep(0.2)
        np.lingering = Lingering()
    """
    assert run(script) == ""


def test_exit_with_daemon_threads_in_our_calls_back_to_python_is_clean():
    script = """
        import sys
        sys.setswitchinterval(1e-5)
        x, numbers = mk.ones(4), list(np.arange(300, dtype="f4"))
        shifted = mk.fuse(lambda x: x + numbers[1])
        def work(started):
            while True:
                shifted(x)
                started.set()
        for _ in range(3):
            started = threading.Event()
            threading.Thread(target=work, args=(started,), daemon=True).start()
            started.wait()
    """
    assert run(script, METAL_KERNELS_DEVICE="cpu") == ""


@pytest.mark.gpu
@pytest.mark.parametrize("wait", ["mk.synchronize", "out[:1].numpy", "out.numpy"])
def test_ctrl_c_stops_a_wait_for_cuda(cuda, wait):
    script = f"""
        library = mk.compile(SOURCE)
        out = mk.zeros(1 << 20, "uint32")
        {wait}()
        library.churn(out, 1 << 28, threads=1)
        stop_at_third_alarm({wait})
        print(mk.sum([1, 2, 3]))
    """
    assert run(script, METAL_KERNELS_DEVICE=str(cuda)) == "interrupted 6"


@pytest.mark.gpu
@pytest.mark.alone
def test_after_a_fault_on_cuda_every_call_says_so_and_the_cpu_works(cuda):
    script = """
        library = mk.compile(SOURCE)
        out = mk.zeros(1, "uint32")
        library.stray(out, 1 << 44, threads=1)
        for call in (mk.synchronize, out.numpy, lambda: mk.relu([1]), mk.empty_cache):
            try:
                call()
            except mk.DeviceError as error:
                print("restart the process" in str(error), end=" ")
        print(mk.sum([1, 2, 3], device="cpu"))
    """
    assert run(script, METAL_KERNELS_DEVICE=str(cuda)) == "True True True True 6"


@pytest.mark.parametrize("threads", [32, 1 << 31], ids=["one long group", "many groups"])
def test_ctrl_c_stops_a_checked_launch_which_changes_nothing(threads):
    script = f"""
        library = mk.compile(SOURCE, sanitize=True)
        out, turns = np.zeros(1, "u4"), {(1 << 32) - 1 if threads == 32 else 0}
        press_ctrl_c_during(lambda: library.churn(out, turns, threads={threads}, group_size=32))
        print(out[0], end=" ")
        library.churn(out, 0, threads=2, group_size=2)
        print(out[0])
    """
    assert run(script) == "interrupted 0 3"


def test_a_signal_handler_cannot_start_a_checked_launch_inside_another():
    script = """
        library = mk.compile(SOURCE, sanitize=True)
        def launch_too():
            print(mk.sum([1, 2, 3], device="cpu"), end=" ")
            library.stray(np.zeros(1, "u4"), 0)
        # Both are built first, or the alarms could all fall in a build.
        library.stray(np.zeros(1, "u4"), 0)
        library.churn(np.zeros(32, "u4"), 0)
        try:
            stop_at_third_alarm(lambda: library.churn(np.zeros(32, "u4"), 2**32 - 1), launch_too)
        except mk.DeviceError as error:
            print("after the handler returns" in str(error))
    """
    assert run(script) == "6 True"


def test_a_checked_launch_on_another_thread_holds_up_neither_ctrl_c_nor_fork_nor_exit():
    script = """
        library = mk.compile(SOURCE, sanitize=True)
        out = np.zeros(32, "u4")
        threading.Thread(target=library.churn, args=(out.copy(), 2**32 - 1), daemon=True).start()
        def wait_for_a_turn():
            while True:
                library.stray(out, 0)
        press_ctrl_c_during(wait_for_a_turn)
        if os.fork() == 0:
            signal.alarm(120)
            library.stray(out, 1)
            print(out[1], flush=True)
            os._exit(0)
        os.wait()
    """
    assert run(script, METAL_KERNELS_SANITIZE_TIMEOUT="inf") == "interrupted 1"
