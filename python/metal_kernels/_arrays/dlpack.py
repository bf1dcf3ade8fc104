"""The DLPack protocol: agreeing with another library on device, version and order of work."""

from __future__ import annotations

import functools
import sys
from typing import TYPE_CHECKING, Any

from .. import _core
from . import torch as _torch

if TYPE_CHECKING:
    from .._core import Device, Storage
    from .array import Array

_TYPE_OF_KIND = {"cpu": 1, "cuda": 2, "metal": 8}
# 3 is pinned host memory and 13 is CUDA's managed memory.
_KIND_OF_TYPE = {number: kind for kind, number in _TYPE_OF_KIND.items()} | {3: "cpu", 13: "cuda"}

_VERSION = (1, 0)
_OUR_CUDA_STREAM = 1  # The legacy default stream.
_NO_ORDERING = -1


def device_code(device: Device) -> tuple[int, int]:
    return _TYPE_OF_KIND[device.kind], device.index


@functools.cache
def device_with_code(code: tuple[int, int]) -> Device:
    kind = _KIND_OF_TYPE.get(int(code[0]))
    if kind is None:
        raise BufferError(f"DLPack device type {code[0]} is not supported; use a CPU tensor")
    return _core.find_device(f"cuda:{code[1]}" if kind == "cuda" else kind)


@functools.cache
def cuda_device(index: int) -> Device:
    return device_with_code((_TYPE_OF_KIND["cuda"], index))


def device_of(tensor: Any) -> Device:
    """The one that it says it is on."""
    if _torch.is_being_compiled():
        device: Device = _torch.uncompiled(device_of, tensor)
        return device
    if _torch.is_plain(tensor):
        return cuda_device(tensor.get_device()) if tensor.is_cuda else device_with_code((1, 0))
    return device_with_code(tensor.__dlpack_device__())


def _prepare_metal_tensor(tensor: Any, op: str, name: str) -> None:
    """DLPack does not order work on Metal, so each library is asked to finish in its own way."""
    mlx = sys.modules.get("mlx.core")
    if _torch.is_tensor(tensor):
        _torch.finish_mps_work(tensor, op, name)
    elif mlx and isinstance(tensor, mlx.array):
        mlx.eval(tensor)
        mlx.synchronize()


def _capsule_of(tensor: Any, op: str, name: str) -> object:
    device = device_of(tensor)
    if device.kind == "metal":
        _prepare_metal_tensor(tensor, op, name)
    ordering = {"stream": _OUR_CUDA_STREAM} if device.kind == "cuda" else {}
    try:
        return tensor.__dlpack__(max_version=_VERSION, **ordering)
    except TypeError:  # A producer from before DLPack 1.0.
        return tensor.__dlpack__(**ordering)


def ask_for_capsule(tensor: Any, op: str, name: str, is_guest: bool) -> Any:
    """The capsule, and the copy that it is of if the tensor's memory does not hold its values."""
    if (capsule := _torch.unordered_capsule(tensor, is_guest)) is not None:
        return capsule, None
    if not _torch.is_tensor(tensor):
        return _capsule_of(tensor, op, name), None
    if _torch.is_being_compiled():
        return _torch.uncompiled(ask_for_capsule, tensor, op, name, is_guest)
    tensor = _torch.detached(tensor, op, name)
    stand_in = None
    if _torch.is_lazy(tensor):
        tensor = stand_in = _torch.resolved(tensor)
    if (capsule := _torch.unordered_capsule(tensor, is_guest)) is not None:
        return capsule, stand_in
    with _torch.on_device_of(tensor):
        return _capsule_of(tensor, op, name), stand_in


def note_write(tensor: object, stand_in: object) -> None:
    if _torch.is_being_compiled():
        _torch.uncompiled(note_write, tensor, stand_in)
    elif _torch.is_tensor(tensor):
        _torch.finish_write(tensor, stand_in)


def _order_for_consumer(storage: Storage, stream: int | None) -> None:
    kind = storage.device.kind
    if kind == "metal":
        _core.hand_over(storage, 0)
    elif kind == "cuda" and stream not in (None, 0, _OUR_CUDA_STREAM):
        _core.hand_over(storage, None if stream == _NO_ORDERING else stream)


def export(
    array: Array,
    stream: int | None,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> Any:
    device = array.device if dl_device is None else device_with_code(dl_device)
    try:
        exported = _core.asarray(array, None, device, copy)
    except ValueError as error:
        raise BufferError(str(error)) from None
    _order_for_consumer(exported._storage, stream)
    versioned = max_version is not None and max_version[0] >= _VERSION[0]
    copied = exported is not array and copy is not False
    return _core.export_capsule(exported._storage, _TYPE_OF_KIND[device.kind], versioned, copied)
