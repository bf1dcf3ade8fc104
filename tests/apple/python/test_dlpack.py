"""Metal tensors of other libraries: an MTLBuffer in any storage, and a byte offset."""

import metal_kernels as mk
import numpy as np
import pytest
import stand_in
from numpy.testing import assert_array_equal
from stand_in import MetalTensor, Storage

VIEWS = {
    "whole": np.s_[...],
    "offset": np.s_[1:],
    "column": np.s_[:, 3],
    "reversed": np.s_[::-1, 5:0:-2],
}

any_storage = pytest.mark.parametrize("storage", Storage, ids=lambda storage: storage.name)
any_view = pytest.mark.parametrize("index", VIEWS.values(), ids=VIEWS)
any_width = pytest.mark.parametrize("dtype", ["int8", "float16", "float32", "int64"])


def numbers(dtype="float32"):
    return np.arange(-10, 25).astype(dtype).reshape(5, 7)


@any_storage
@any_view
@any_width
def test_a_tensor_is_read_where_it_lies(storage, index, dtype):
    whole = numbers(dtype)
    tensor = MetalTensor(whole, whole[index], storage=storage)
    assert mk.from_dlpack(tensor).device.kind == "metal"
    assert_array_equal(mk.from_dlpack(tensor).numpy(), whole[index], strict=True)
    assert_array_equal(mk.relu(tensor).numpy(), np.maximum(whole[index], 0), strict=True)
    assert mk.sum(tensor).item() == whole[index].sum()


@any_storage
@any_view
@any_width
def test_a_call_that_writes_a_tensor_returns_finished_and_spares_the_rest(storage, index, dtype):
    whole = numbers(dtype)
    tensor = MetalTensor(whole, whole[index], storage=storage)
    mk.negative(tensor, out=tensor)
    whole[index] *= -1
    assert_array_equal(tensor.whole_now(), whole)


@any_storage
def test_an_imported_array_shares_the_tensors_memory(storage):
    whole = numbers("int8")
    tensor = MetalTensor(whole, whole[1:], storage=storage)
    mk.from_dlpack(tensor)[0, :3] = np.int8([7, 8, 9])
    mk.synchronize()
    whole[1, :3] = [7, 8, 9]
    assert_array_equal(tensor.whole_now(), whole)


def test_the_buffer_lives_as_long_as_its_work_and_no_longer():
    result = mk.empty((5, 7), "float32", device="metal")
    mk.empty_cache()
    before = stand_in.count("allocated_bytes")
    mk.relu(mk.from_dlpack(MetalTensor(numbers())), out=result)
    assert stand_in.count("allocated_bytes") == before + numbers().nbytes
    assert_array_equal(result.numpy(), np.maximum(numbers(), 0))
    mk.empty_cache()
    assert stand_in.count("allocated_bytes") == before


def test_an_exported_view_is_finished_and_keeps_its_offset():
    array = mk.add(mk.asarray(numbers(), device="metal"), 1)[2:, 1]
    assert array.__dlpack_device__() == (stand_in.KDL_METAL, 0)
    imported = mk.from_dlpack(Wrapped(array))
    assert stand_in.passing_objects() == {}
    assert_array_equal(imported.numpy(), numbers()[2:, 1] + 1)


class Wrapped:
    """Hides that an array is ours, so that it has to go through DLPack."""

    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


def test_a_tensor_of_another_gpu_is_refused():
    with pytest.raises(ValueError, match=r"GPU 2.*copy it"):
        mk.relu(MetalTensor(numbers(), on_other_gpu=True))


def test_a_tensor_that_overruns_its_buffer_is_refused():
    whole = numbers()
    with pytest.raises(ValueError, match="spans 140 bytes but its buffer has only 28"):
        mk.relu(MetalTensor(whole[0], whole))


def test_a_misaligned_offset_is_refused_before_metal_rounds_it():
    whole = np.zeros(10, np.uint8)
    with pytest.raises(BufferError, match="misaligned"):
        mk.relu(MetalTensor(whole, whole[2:].view(np.float32)))
