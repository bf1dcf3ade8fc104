"""Running Python in a process of its own."""

import os
import subprocess
import sys
import textwrap


def run_python(*arguments, **environment):
    return subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )


def output_of(script, **environment):
    """What a script prints. It has `mk` and `np`, and must exit cleanly."""
    source = "import numpy as np, metal_kernels as mk\n" + textwrap.dedent(script)
    done = run_python("-c", source, **environment)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
