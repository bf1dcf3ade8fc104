"""Sharing with PyTorch and CuPy, each on a stream that does not wait for the default one."""

import metal_kernels as mk
import numpy as np
import pytest
from support.data import sample
from support.oracle import assert_equal

pytestmark = pytest.mark.gpu
SIZE = 1 << 26
STEPS = 50


class Torch:
    def __init__(self):
        self.module = pytest.importorskip("torch")
        self.stream = self.module.cuda.stream(self.module.cuda.Stream())

    def zeros(self):
        return self.module.zeros(SIZE, device="cuda")


class CuPy:
    def __init__(self):
        self.module = pytest.importorskip("cupy")
        self.stream = self.module.cuda.Stream(non_blocking=True)

    def zeros(self):
        return self.module.zeros(SIZE, "float32")


@pytest.fixture(params=[Torch, CuPy])
def peer(request, cuda):
    return request.param()


def test_we_wait_for_the_producer(peer):
    for _ in range(2):  # Loading kernels, the first time, can hide a missing wait.
        with peer.stream:
            tensor = peer.zeros()
            for _ in range(STEPS):
                tensor += 1
            assert mk.min(tensor).item() == STEPS


def test_the_consumer_waits_for_us(peer, cuda):
    for _ in range(2):
        d = mk.zeros(SIZE, device=cuda)
        for _ in range(STEPS):
            d = d + 1
        with peer.stream:
            assert float(peer.module.from_dlpack(d).min()) == STEPS


def test_a_call_on_their_tensors_returns_finished(peer):
    for _ in range(2):
        with peer.stream:
            tensor = peer.zeros()
            for _ in range(STEPS):
                mk.add(tensor, 1, out=tensor)
            assert float(tensor.min()) == STEPS


def test_memory_is_shared_both_ways_with_offsets_and_strides(peer, cuda):
    x = sample((6, 8))
    d = mk.asarray(x, device=cuda)
    tensor = peer.module.from_dlpack(d[1:, 1::2])
    tensor += 1
    x[1:, 1::2] += 1
    mk.from_dlpack(tensor.T[1:])[0] = x[1:, 3] = 9
    del tensor
    assert_equal(d, x)
    assert_equal(np.asarray(mk.relu(peer.module.from_dlpack(d)[:, 1:])), np.maximum(x[:, 1:], 0))
