import sys

import metal_kernels as mk
import numpy as np
import pytest
from support.data import sample
from support.oracle import assert_equal, check
from support.processes import output_of


@pytest.mark.smoke
def test_too_large_an_array_is_a_memory_error_and_the_next_op_works(device):
    column = mk.zeros((2**22, 1), "uint8", device=device)
    with pytest.raises(MemoryError, match=f"on device '{device}'"):
        column + column.T
    with pytest.raises(MemoryError, match="too large"):
        mk.empty((2**40, 2**40), device=device)
    check(device, "relu", sample(100))


def test_the_pool_reuses_memory_and_can_be_emptied(device):
    x = mk.zeros(1 << 18, device=device)
    mk.empty_cache()
    for _ in range(20):
        mk.relu(x)
    mk.synchronize()
    assert device._cached_bytes == x.nbytes
    mk.empty_cache(device)
    assert device._cached_bytes == 0


def test_reused_memory_does_not_disturb_queued_work(device):
    inputs = [sample(5000, seed=seed) for seed in range(30)]
    queued = [mk.relu(mk.asarray(x, device=device)) for x in inputs]
    for got, x in zip(queued, inputs, strict=True):
        assert_equal(got, np.maximum(x, 0))


@pytest.mark.skipif(sys.platform != "linux", reason="macOS does not apply RLIMIT_AS")
def test_the_pool_gives_way_when_host_memory_runs_out():
    script = """
        import os, resource
        size = 200 << 20
        mk.empty(size, "uint8", device="cpu")
        used = int(open("/proc/self/statm").read().split()[0]) * os.sysconf("SC_PAGESIZE")
        resource.setrlimit(resource.RLIMIT_AS, (used + size // 2,) * 2)
        kept = mk.empty(size * 5 // 4, "uint8", device="cpu")
        try:
            mk.empty(size, "uint8", device="cpu")
        except MemoryError:
            print("refused", kept.device._cached_bytes, mk.sum([1, 2, 3], device="cpu"))
    """
    assert output_of(script) == "refused 0 6"


@pytest.mark.gpu
@pytest.mark.alone
def test_the_pool_gives_way_when_gpu_memory_runs_out(cuda):
    size = cuda.memory_size // 20
    held = []

    def fill():
        while True:
            held.append(mk.empty(size, "uint8", device=cuda))

    with pytest.raises(MemoryError, match="out of memory"):
        fill()
    check(cuda, "relu", sample(100))
    del held[-2:]
    assert cuda._cached_bytes >= size
    assert mk.empty(size * 3 // 2, "uint8", device=cuda).size == size * 3 // 2
    held.clear()
    mk.empty_cache()


@pytest.mark.parametrize("size", [16 << 20, (37 << 20) + 13])
def test_large_copies_come_back_whole(device, size):
    x = np.random.default_rng(0).integers(0, 256, size + 1, "uint8")[1:]
    assert np.array_equal(mk.asarray(x, device=device) + 1, x + 1)
