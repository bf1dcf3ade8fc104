"""Runs a translated kernel on an NVIDIA GPU, as csrc/abi/cuda.h says. Groups must be whole."""

import ctypes
import functools
from ctypes import byref, c_int, c_size_t, c_uint, c_uint64, c_void_p

import pytest
from _toolchain.translate import Translation

from . import abi
from .building import build_for_cuda

_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76


@functools.cache
def _driver() -> ctypes.CDLL | None:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    return driver if driver.cuInit(0) == 0 else None


def _call(function: str, *arguments: object) -> None:
    driver = _driver()
    if driver is None:
        pytest.skip("there is no NVIDIA GPU")
    status = getattr(driver, function)(*arguments)
    assert status == 0, f"{function} returned {status}"


@functools.cache
def load(translation: Translation) -> c_void_p:
    context, module, major, minor = c_void_p(), c_void_p(), c_int(), c_int()
    _call("cuDevicePrimaryCtxRetain", byref(context), 0)
    _call("cuCtxSetCurrent", context)
    _call("cuDeviceGetAttribute", byref(major), _CAPABILITY_MAJOR, 0)
    _call("cuDeviceGetAttribute", byref(minor), _CAPABILITY_MINOR, 0)
    cubin, _ = build_for_cuda(translation, 10 * major.value + minor.value)
    _call("cuModuleLoadData", byref(module), cubin.data)
    return module


def launch(
    module: c_void_p, kernel: abi.Kernel, arguments: list, threads: tuple, group_size: tuple
) -> None:
    if any(total % size for total, size in zip(threads, group_size, strict=True)):
        pytest.skip("edge groups are the CUDA back end's job")
    groups = [total // size for total, size in zip(threads, group_size, strict=True)]
    values: list = [(c_uint * 12)(0, 0, 0, *group_size, *groups, *threads)]
    buffers, shared = [], 0
    for parameter, argument in zip(kernel.parameters, arguments, strict=True):
        if parameter.binding == abi.Binding.THREADGROUP:
            values.append(c_uint(shared))
            shared += -(-argument // 32) * 32
        elif parameter.binding == abi.Binding.VALUE:
            values.append(ctypes.create_string_buffer(argument.tobytes()))
        else:
            values.append(_upload(argument))
            buffers.append((argument, values[-1]))
    function = c_void_p()
    _call("cuModuleGetFunction", byref(function), module, kernel.cuda_entry)
    addresses = (c_void_p * len(values))(*map(ctypes.addressof, values))
    _call("cuLaunchKernel", function, *groups, *group_size, shared, None, addresses, None)
    _call("cuCtxSynchronize")
    for array, address in buffers:
        _call("cuMemcpyDtoH_v2", c_void_p(array.ctypes.data), address, c_size_t(array.nbytes))
        _call("cuMemFree_v2", address)


def _upload(array) -> c_uint64:
    address = c_uint64()
    _call("cuMemAlloc_v2", byref(address), c_size_t(array.nbytes))
    _call("cuMemcpyHtoD_v2", address, c_void_p(array.ctypes.data), c_size_t(array.nbytes))
    return address
