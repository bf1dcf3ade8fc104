"""Makes kernels into PyTorch ops. Importing this imports PyTorch."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Iterable
from typing import Any

import torch as _torch

from . import _core
from ._arrays import torch as _tensors
from ._arrays.dlpack import cuda_device

__all__ = ["custom_op"]

#: An op lasts as long as its library does. A notebook may define a name again.
_LIBRARIES: dict[str, Any] = {}


def custom_op(
    name: str,
    launch: Callable[..., Any],
    *,
    fake: Callable[..., Any] | None = None,
    backward: Callable[..., Any] | None = None,
    mutates_args: Iterable[str] = (),
) -> Any:
    """Registers `launch` as the op `name`, such as "mylib::rms", and returns it.

    `launch` has type annotations, makes its result and calls kernels. `fake` only makes the result,
    for `torch.compile`. `backward(grad, *inputs)` returns the inputs' gradients. Each of the three
    gets contiguous tensors, except for those named in `mutates_args`.
    """
    namespace, separator, own_name = name.partition("::")
    if not (separator and namespace.isidentifier() and own_name.isidentifier()):
        raise ValueError(f'custom_op: {name!r} is no name for an op; use one like "mylib::rms"')
    mutated = (mutates_args,) if isinstance(mutates_args, str) else tuple(mutates_args)
    schema = _torch.library.infer_schema(launch, mutates_args=mutated)
    places = {i for i, x in enumerate(inspect.signature(launch).parameters) if x in mutated}
    _LIBRARIES.pop(name, None)
    # torch.library.custom_op would add 10 to 17 us to each call.
    library = _LIBRARIES[name] = _torch.library.Library(namespace, "FRAGMENT")
    library.define(own_name + schema, tags=[_torch.Tag.pt2_compliant_tag])
    library.impl(own_name, _implementation(name, launch, places), "CompositeExplicitAutograd")
    fake = fake or (_nothing if schema.endswith("-> ()") else _missing_fake(name))
    _torch.library.register_fake(name, _with_contiguous(fake, places), lib=library)
    if backward is not None:
        gradients = _gradients_by(backward)
        _torch.library.register_autograd(name, gradients, setup_context=_save_inputs, lib=library)
    return getattr(getattr(_torch.ops, namespace), own_name).default


def _nothing(*args: Any, **kwargs: Any) -> None:
    """The fake of an op that only writes to its arguments."""


def _missing_fake(name: str) -> Callable[..., Any]:
    def refuse(*args: Any, **kwargs: Any) -> None:
        raise RuntimeError(f"{name}: tracing needs the results' shapes; give custom_op a fake=")

    return refuse


def _contiguous(value: Any) -> Any:
    if isinstance(value, _torch.Tensor):
        return value.contiguous()
    return [_contiguous(item) for item in value] if isinstance(value, list) else value


def _with_contiguous(function: Callable[..., Any], mutated: Collection[int]) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        values = [x if i in mutated else _contiguous(x) for i, x in enumerate(args)]
        return function(*values, **kwargs)

    return call


def _implementation(
    name: str, launch: Callable[..., Any], mutated: Collection[int]
) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        on_gpu, values = None, list(args)
        for i, x in enumerate(args):
            if i not in mutated:
                values[i] = _contiguous(x)
            if not isinstance(x, _torch.Tensor):
                continue
            # With a backward, autograd would have stopped recording by now.
            if x.requires_grad and _torch.is_grad_enabled():
                raise RuntimeError(f"{name}: an input needs a gradient; give custom_op a backward=")
            on_gpu = x if x.is_cuda else on_gpu
        if on_gpu is None:
            return launch(*values, **kwargs)
        outer = _core.lend_stream(
            cuda_device(on_gpu.get_device()), _tensors.current_stream_of(on_gpu)
        )
        try:
            return launch(*values, **kwargs)
        finally:
            _core.lend_stream(*outer)

    return call


def _save_inputs(ctx: Any, inputs: tuple[Any, ...], output: Any, **named: Any) -> None:
    """Tensors go through `save_for_backward`, so that autograd notices a change to one."""
    ctx.save_for_backward(*(x if isinstance(x, _torch.Tensor) else None for x in inputs))
    ctx.others = [None if isinstance(x, _torch.Tensor) else x for x in inputs]
    ctx.named = named.get("keyword_only_inputs", {})


def _no_gradient(value: Any) -> list[None] | None:
    is_tensors = isinstance(value, list) and all(isinstance(x, _torch.Tensor) for x in value)
    return [None] * len(value) if is_tensors else None


def _gradients_by(backward: Callable[..., Any]) -> Callable[..., Any]:
    def call(ctx: Any, *grads: Any) -> tuple[Any, ...]:
        pairs = zip(ctx.saved_tensors, ctx.others, strict=True)
        inputs = [other if saved is None else saved for saved, other in pairs]
        found = backward(*map(_contiguous, (*grads, *inputs)), **ctx.named)
        found = found if isinstance(found, tuple) else (found,)
        # Those that it leaves out at the end have no gradient.
        return (*found, *map(_no_gradient, inputs[len(found) :]))

    return call
