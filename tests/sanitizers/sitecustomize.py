"""Restarts each Python with SANITIZER_RUNTIMES preloaded, and keeps them from other programs.

A compiler that inherited AddressSanitizer would not start under the toolchain's memory limit.
"""

import os
import sys

runtimes = os.environ["SANITIZER_RUNTIMES"]
if os.environ.pop("LD_PRELOAD", None) != runtimes:
    command = [sys.executable, *sys.orig_argv[1:]]
    os.execve(sys.executable, command, os.environ | {"LD_PRELOAD": runtimes})
