"""MLX's kernels are valid but for one barrier, so any other report is a false alarm."""

import os
import subprocess
import sys
from pathlib import Path


def test_only_the_divergent_barrier_in_gemv_t_is_reported():
    tests = Path(__file__).with_name("test_mlx_results.py")
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--tb=line", "-p", "no:cacheprovider", tests],
        env=os.environ | {"METAL_KERNELS_SANITIZE": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    failed = [line for line in result.stdout.splitlines() if line.startswith("FAILED")]
    assert all("gemv_t_" in line for line in failed), result.stdout
    assert "gemv.h:351" in result.stdout
    assert "divergent barrier" in result.stdout
