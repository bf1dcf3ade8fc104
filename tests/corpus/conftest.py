"""Every test that takes `device` runs on each device present."""

import sys
from pathlib import Path

import metal_kernels as mk
import numpy as np
import pytest

# Slots, sizes and alignments are not in the public API, so the toolchain's harness reads them.
sys.path.insert(0, str(Path(__file__).parents[1] / "toolchain"))


@pytest.fixture(params=mk.devices(), ids=str)
def device(request):
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(0)
