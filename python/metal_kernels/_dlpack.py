"""The DLPack protocol: agreeing with another library on device, version and order of work."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

from . import _core

if TYPE_CHECKING:
    from ._array import Array
    from ._core import Device, Storage

_TYPE_OF_KIND = {"cpu": 1, "cuda": 2, "metal": 8}
# 3 is pinned host memory and 13 is CUDA's managed memory.
_KIND_OF_TYPE = {number: kind for kind, number in _TYPE_OF_KIND.items()} | {3: "cpu", 13: "cuda"}

_VERSION = (1, 0)
_OUR_CUDA_STREAM = 1  # The legacy default stream.
_NO_ORDERING = -1


def device_code(device: Device) -> tuple[int, int]:
    return _TYPE_OF_KIND[device.kind], device.index


def device_with_code(code: tuple[int, int]) -> Device:
    kind = _KIND_OF_TYPE.get(int(code[0]))
    if kind is None:
        raise BufferError(f"DLPack device type {code[0]} is not supported; use a CPU tensor")
    return _core.find_device(f"cuda:{code[1]}" if kind == "cuda" else kind)


def _prepare_metal_tensor(tensor: Any, op: str, name: str) -> None:
    """DLPack does not order work on Metal, so each library is asked to finish in its own way."""
    torch, mlx = sys.modules.get("torch"), sys.modules.get("mlx.core")
    if torch and isinstance(tensor, torch.Tensor):
        version = tuple(map(int, torch.__version__.split(".")[:2]))
        if version < (2, 10) and tensor.storage_offset() != 0:
            # It adds the offset to the buffer's handle, and using that would crash.
            raise BufferError(
                f"{op}: PyTorch before 2.10 cannot export '{name}', a slice of an MPS tensor; "
                f"pass {name}.clone(), or upgrade PyTorch"
            )
        torch.mps.synchronize()
    elif mlx and isinstance(tensor, mlx.array):
        mlx.eval(tensor)
        mlx.synchronize()


def import_tensor(tensor: Any, op: str, name: str) -> Storage:
    device = device_with_code(tensor.__dlpack_device__())
    if device.kind == "metal":
        _prepare_metal_tensor(tensor, op, name)
    ordering = {"stream": _OUR_CUDA_STREAM} if device.kind == "cuda" else {}
    try:
        capsule = tensor.__dlpack__(max_version=_VERSION, **ordering)
    except TypeError:  # A producer from before DLPack 1.0.
        capsule = tensor.__dlpack__(**ordering)
    return _core.import_capsule(capsule, op, name)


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
