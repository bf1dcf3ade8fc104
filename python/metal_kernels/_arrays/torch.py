"""What DLPack does not say about a PyTorch tensor: lazy flags, autograd and the current GPU.

PyTorch is never imported here. Whoever has a tensor has imported it already.
"""

from __future__ import annotations

import contextlib
import sys
from typing import TYPE_CHECKING, Any

from .. import _core
from .in_place import is_updating

if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

    from .array import Array

_IN_PLACE_OPERATORS = {f"__i{name}__" for name in ("and", "or", "xor", "lshift", "rshift")}
_OPERATOR_MODULES = ("torch._tensor", "torch.overrides")


def is_tensor(value: object) -> bool:
    # While another thread is importing PyTorch, it may have no Tensor yet.
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def is_being_compiled() -> bool:
    """Whether torch.compile is tracing the caller, which should then go through `uncompiled`."""
    return "torch._dynamo" in sys.modules and sys.modules["torch"].compiler.is_dynamo_compiling()


def uncompiled(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Breaks the graph. PyTorch fails where it tries to trace DLPack."""
    return sys.modules["torch"].compiler.disable(function)(*args, **kwargs)


def is_plain(value: Any) -> bool:
    """Whether it is a dense tensor on the CPU or CUDA, with no subclass's own ways."""
    torch: Any = sys.modules.get("torch")
    is_exact = type(value) is getattr(torch, "Tensor", None)
    return is_exact and value.layout is torch.strided and (value.is_cuda or value.is_cpu)


def current_stream_of(tensor: Any) -> int:
    """0 is the default one. Triton reads it this way too, since the public way takes 5 us."""
    return int(sys.modules["torch"]._C._cuda_getCurrentRawStream(tensor.get_device()))


def unordered_capsule(value: Any, is_guest: bool) -> object:
    """None unless it is a plain tensor that needs no care, and no ordering with our stream.

    That ordering is most of the time of `__dlpack__`. A guest's work goes on PyTorch's stream.
    """
    if is_being_compiled() or not is_plain(value) or value.requires_grad or is_lazy(value):
        return None
    if not is_guest and value.is_cuda and current_stream_of(value):
        return None
    return sys.modules["torch"].utils.dlpack.to_dlpack(value)


def is_lazy(tensor: Any) -> bool:
    """Whether its values are not those in its memory, as with `z.conj().imag`."""
    return bool(tensor.is_neg() or tensor.is_conj() or tensor._is_zerotensor())


def resolved(tensor: Any) -> Any:
    """A copy of a lazy tensor, whose memory holds its values."""
    if tensor._is_zerotensor():
        return sys.modules["torch"].zeros(tensor.shape, dtype=tensor.dtype, device=tensor.device)
    return tensor.resolve_conj().resolve_neg()


def detached(tensor: Any, op: str, name: str) -> Any:
    """Refuses where autograd is recording, since the gradient would silently be lost."""
    if not tensor.requires_grad:
        return tensor
    if sys.modules["torch"].is_grad_enabled():
        raise BufferError(
            f"{op}: argument '{name}' requires a gradient, which autograd cannot find through "
            f"this call; use {name}.detach(), or call from torch.autograd.Function.forward "
            "or under torch.no_grad()"
        )
    return tensor.detach()


def on_device_of(tensor: Any) -> contextlib.AbstractContextManager[object]:
    """PyTorch exports only from its current GPU, and orders only that one's stream."""
    cuda = sys.modules["torch"].cuda
    if tensor.is_cuda and tensor.get_device() != cuda.current_device():
        switch: contextlib.AbstractContextManager[object] = cuda.device(tensor.get_device())
        return switch
    return contextlib.nullcontext()


def finish_mps_work(tensor: Any, op: str, name: str) -> None:
    torch = sys.modules["torch"]
    version = tuple(map(int, torch.__version__.split(".")[:2]))
    if version < (2, 10) and tensor.storage_offset() != 0:
        # It adds the offset to the buffer's handle, and using that would crash.
        raise BufferError(
            f"{op}: PyTorch before 2.10 cannot export '{name}', a slice of an MPS tensor; "
            f"pass {name}.clone(), or upgrade PyTorch"
        )
    torch.mps.synchronize()


def finish_write(tensor: Any, stand_in: Any) -> None:
    """Either way the tensor's version rises, which is how autograd sees a change in place."""
    if stand_in is not None:
        tensor.detach().copy_(stand_in)
    elif not tensor.is_inference():
        sys.modules["torch"].autograd.graph.increment_version(tensor)


def is_updating_through_torch(frame: FrameType | None) -> bool:
    """PyTorch writes some of its operators, such as `**=`, in Python."""
    while frame is not None and frame.f_globals.get("__name__") in _OPERATOR_MODULES:
        frame = frame.f_back
    return is_updating(frame)


def call_function(
    array_type: type[Array],
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    """Gives `tensor += array` a tensor to add. Other calls go on as if Array had no hook."""
    torch = sys.modules["torch"]
    if _is_in_place(function) and args and is_tensor(args[0]):
        target = args[0]
        args = tuple(_copy_beside(target, x) if isinstance(x, array_type) else x for x in args)
    with torch._C.DisableTorchFunctionSubclass():
        return function(*args, **kwargs)


def _is_in_place(function: Callable[..., Any]) -> bool:
    name = getattr(function, "__name__", "")
    return name in _IN_PLACE_OPERATORS or (name.endswith("_") and not name.endswith("__"))


def _copy_beside(tensor: Any, array: Array) -> Any:
    """A copy, since PyTorch takes neither negative strides nor a view that overlaps `tensor`."""
    kind = "metal" if tensor.device.type == "mps" else "cpu"
    device = f"cuda:{tensor.get_device()}" if tensor.is_cuda else kind
    return sys.modules["torch"].from_dlpack(_core.asarray(array, None, device, None).copy())
