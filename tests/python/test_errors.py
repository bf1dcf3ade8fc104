import metal_kernels as mk
import numpy as np
import pytest
from numpy.exceptions import AxisError
from support.data import sample

X = sample((3, 4))
READ_ONLY = np.broadcast_to(X, X.shape)
REPEATED = np.lib.stride_tricks.as_strided(X.copy(), strides=(0, 4))

BAD_CALLS = [
    ("relu", [X.astype("f8")], {}, TypeError, r"'x' is float64.*x\.astype\(\"float32\"\)"),
    ("add", [X, X.astype("f8")], {}, TypeError, r"'b' is float64.*b\.astype"),
    ("relu", [X.astype("c8")], {}, TypeError, "complex64; use an array of bool"),
    ("relu", ["text"], {}, TypeError, "'x' is str"),
    ("relu", [None], {}, TypeError, "'x' is object"),
    ("add", [X, 1j], {}, TypeError, "'b' is complex128"),
    ("sum", [np.ma.masked_less(X, 0)], {}, TypeError, "mask would be lost"),
    ("subtract", [X > 0, X > 0], {}, TypeError, "bool"),
    ("negative", [X > 0], {}, TypeError, "bool"),
    ("add", [X, X.T], {}, ValueError, r"\(3, 4\) and \(4, 3\) do not broadcast"),
    ("sum", [X, 2], {}, AxisError, "sum: axis 2 is out of bounds for array of dimension 2"),
    ("cumsum", [X, -3], {}, AxisError, "axis -3"),
    ("sum", [X, 2**80], {}, AxisError, "out of bounds"),
    ("sum", [X, (0, -2)], {}, ValueError, "named twice"),
    ("sum", [X, 1.0], {}, TypeError, "must be an integer"),
    ("sum", [X, True], {}, TypeError, "must be an integer"),
    ("argmax", [X, (0, 1)], {}, TypeError, "must be an integer"),
    ("sum", [X], {"dtype": "float64"}, TypeError, "no float64"),
    ("sum", [X], {"dtype": "nonsense"}, TypeError, "not understood"),
    ("mean", [X], {"dtype": "int32"}, TypeError, "must be a float type"),
    ("sum", [X, 0, "f4"], {}, TypeError, "positional"),
    ("matmul", [X, X], {}, ValueError, "4 columns and the second 3 rows"),
    ("dot", [X, X], {}, ValueError, "4 columns and the second 3 rows"),
    ("matmul", [X, 2], {}, ValueError, "no axes"),
    ("matmul", [sample((2, 1, 1)), sample((3, 1, 1))], {}, ValueError, "batch axes"),
    ("matmul", [X, X.T], {"algorithm": "fast"}, ValueError, "no algorithm 'fast'"),
    ("relu", [X], {"out": [0]}, TypeError, "'out' must be an array"),
    ("relu", [X], {"out": ()}, ValueError, "'out' is a tuple of 0"),
    ("relu", [X], {"out": (X, X)}, ValueError, "'out' is a tuple of 2"),
    ("matmul", [X[:1], X.T], {"out": sample((3, 3))}, ValueError, r"result has shape \(1, 3\)"),
    ("matmul", [sample((2, 1, 1))] * 2, {"out": sample((3, 1, 1))}, ValueError, "'out' has shape"),
    ("dot", [X, X.T], {"out": sample((2, 3, 3))}, ValueError, "'out' has shape"),
    ("relu", [X], {"out": X.T.copy()}, ValueError, r"'out' has shape \(4, 3\)"),
    ("relu", [X], {"out": X.astype("i4")}, TypeError, "cannot store the float32 result"),
    ("sum", [X], {"out": np.empty(())}, TypeError, "'out' is float64"),
    ("relu", [X], {"out": READ_ONLY}, ValueError, "read-only"),
    ("relu", [X], {"out": REPEATED}, ValueError, "broadcast along axis 0"),
]


@pytest.mark.smoke
@pytest.mark.parametrize(("op", "operands", "options", "error", "message"), BAD_CALLS)
def test_bad_arguments(device, op, operands, options, error, message):
    with pytest.raises(error, match=message):
        getattr(mk, op)(*operands, **options, device=device)


@pytest.mark.parametrize("label", ["gpu", "", "cuda:", "cuda:-1", "cpu:x", "CPU"])
def test_a_label_that_names_no_device(label):
    with pytest.raises(ValueError, match="is not a device"):
        mk.relu(X, device=label)


def test_a_device_of_the_wrong_type():
    with pytest.raises(TypeError, match="must be a Device"):
        mk.relu(X, device=0)


def test_a_missing_device_says_why():
    present = {device.kind for device in mk.devices()}
    reasons = {"metal": "Mac|macOS|Metal", "cuda": "driver"}
    for kind in reasons.keys() - present:
        with pytest.raises(mk.DeviceError, match=f"no '{kind}' device: .*({reasons[kind]})"):
            mk.relu(X, device=kind)
    with pytest.raises(mk.DeviceError, match="this machine has 1"):
        mk.relu(X, device="cpu:1")


@pytest.mark.gpu
def test_arrays_on_two_devices():
    gpu = mk.devices()[0]
    if gpu.kind == "cpu":
        pytest.skip("needs a GPU")
    here, there = mk.asarray(X, device="cpu"), mk.asarray(X, device=gpu)
    for options in ({"b": there}, {"b": 1, "out": there}, {"b": 1, "device": gpu}):
        with pytest.raises(mk.DeviceError, match="two devices") as raised:
            mk.add(here, **options)
        assert isinstance(raised.value, ValueError)


def test_our_errors_share_a_base():
    for error in (mk.CompileError, mk.LibraryError, mk.DeviceError, mk.SanitizerError):
        assert issubclass(error, mk.Error)
