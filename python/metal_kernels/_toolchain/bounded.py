"""Runs the preprocessor within limits, since a few lines of macros can expand without end."""

import contextlib
import os
import resource
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from . import limits

_MAX_LOG_BYTES = limits.MIB
# What g++ and clang say when they hit a limit below.
_EXHAUSTED = (b"out of memory", b"memory exhausted", b"time limit exceeded", b"bad_alloc")


def run_bounded(
    command: Sequence[str], environment: Mapping[str, str]
) -> subprocess.CompletedProcess[bytes] | None:
    """None if it went past a limit. Raises OSError if it cannot start."""
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            env=environment,
            start_new_session=True,  # The work is done by a child of the compiler's driver.
        ) as process,
    ):
        output = _read_output(process)
        if output is None:
            return None
        log.seek(0)
        messages = log.read(_MAX_LOG_BYTES)
    exhausted = any(words in messages for words in _EXHAUSTED)
    if process.returncode in (-signal.SIGKILL, -signal.SIGXCPU) or (
        process.returncode and exhausted
    ):
        return None
    return subprocess.CompletedProcess(command, process.returncode, output, messages)


def _read_output(process: "subprocess.Popen[bytes]") -> bytes | None:
    assert process.stdout is not None
    timer = threading.Timer(limits.PREPROCESSOR_WAIT_SECONDS, _kill, [process])
    try:
        timer.start()
        _limit(process.pid)
        output = process.stdout.read(limits.EXPANDED_BYTES + 1)
        if len(output) > limits.EXPANDED_BYTES:
            return None
        process.wait()
        return output
    finally:
        timer.cancel()
        _kill(process)


def _kill(process: "subprocess.Popen[bytes]") -> None:
    # Once it has been waited for, its number may be another's.
    if process.returncode is None:
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)


def _limit(pid: int) -> None:
    """Also limits the children that it has by now. Later ones inherit."""
    if sys.platform == "linux":
        seconds, size = limits.PREPROCESSOR_CPU_SECONDS, limits.PREPROCESSOR_BYTES
        # The process may have ended, or have lower limits already.
        for kind, values in [
            (resource.RLIMIT_CORE, (0, 0)),
            (resource.RLIMIT_CPU, (seconds, seconds + 1)),
            (resource.RLIMIT_DATA, (size, size)),
        ]:
            with contextlib.suppress(OSError, ValueError):
                resource.prlimit(pid, kind, values)
        with contextlib.suppress(OSError):
            for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
                _limit(int(child))
