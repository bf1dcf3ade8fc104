import metal_kernels as mk
import numpy as np
import pytest
from fused_rows import rms_norm, softmax
from ml_dtypes import bfloat16

TOLERANCES = {np.float32: 1e-5, np.float16: 2e-3, bfloat16: 1e-2}
SHAPES = [(1,), (3, 31), (2, 3, 33), (5, 256), (2, 4099), (0, 8)]

pytestmark = pytest.mark.parametrize("device", mk.devices(), ids=str)


def random(shape, dtype):
    return np.random.default_rng(0).standard_normal(shape).astype(dtype)


def assert_close(result, expected, dtype):
    assert (result.dtype, result.shape) == (dtype, expected.shape)
    np.testing.assert_allclose(result.astype(float), expected, rtol=TOLERANCES[dtype], atol=1e-4)


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("shape", SHAPES)
def test_rms_norm(device, shape, dtype):
    x, weight = random(shape, dtype), random(shape[-1], dtype)
    wide = x.astype(float)
    expected = wide / np.sqrt((wide**2).mean(-1, keepdims=True) + 1e-6) * weight.astype(float)
    assert_close(rms_norm(x, weight, device=device), expected, dtype)


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("shape", SHAPES)
def test_softmax(device, shape, dtype):
    x = random(shape, dtype)
    powers = np.exp(x.astype(float))
    assert_close(softmax(x, device=device), powers / powers.sum(-1, keepdims=True), dtype)


def test_softmax_of_large_masked_and_missing_values(device):
    x = np.array([[1e30, 1e30, -np.inf], [0, np.nan, 1]], "float32")
    np.testing.assert_allclose(softmax(x, device=device), [[0.5, 0.5, 0], [np.nan] * 3], rtol=1e-6)


def test_an_array_stays_on_its_device(device):
    result = softmax(mk.zeros((2, 4), dtype="float32", device=device))
    assert result.device == device
    np.testing.assert_allclose(result.numpy(), 0.25, rtol=1e-6)


def test_bad_arguments(device):
    with pytest.raises(TypeError, match="astype"):
        softmax(np.zeros(3), device=device)
    with pytest.raises(ValueError, match="weight has shape"):
        rms_norm(np.zeros(3, "float32"), np.zeros(2, "float32"), device=device)
