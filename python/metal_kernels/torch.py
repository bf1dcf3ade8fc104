"""Makes kernels into PyTorch ops. Importing this imports PyTorch."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Callable, Collection, Iterable
from typing import Any

import torch as _torch

from . import _core
from ._arrays import torch as _tensors
from ._arrays.array import Array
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
    parameters = enumerate(inspect.signature(launch).parameters)
    places = {place for i, x in parameters if x in mutated for place in (i, x)}
    _LIBRARIES.pop(name, None)
    # torch.library.custom_op would add 10 to 17 us to each call.
    library = _LIBRARIES[name] = _torch.library.Library(namespace, "FRAGMENT")
    library.define(own_name + schema, tags=[_torch.Tag.pt2_compliant_tag])
    library.impl(own_name, _implementation(name, launch, places), "CompositeExplicitAutograd")
    fake = fake or (_nothing if schema.endswith("-> ()") else _missing_fake(name))
    _torch.library.register_fake(name, _with_contiguous(fake, places), lib=library)
    if backward is not None:
        gradients = _gradients_by(name, backward)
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


def _with_contiguous(
    function: Callable[..., Any], mutated: Collection[int | str]
) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        values, keywords = _contiguous_arguments(args, kwargs, mutated)
        return function(*values, **keywords)

    return call


def _contiguous_arguments(
    args: tuple[Any, ...], kwargs: dict[str, Any], mutated: Collection[int | str]
) -> tuple[list[Any], dict[str, Any]]:
    values = [x if i in mutated else _contiguous(x) for i, x in enumerate(args)]
    return values, {name: x if name in mutated else _contiguous(x) for name, x in kwargs.items()}


def _implementation(
    name: str, launch: Callable[..., Any], mutated: Collection[int | str]
) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        on_gpu, is_copied = None, bool(kwargs)
        for i, x in enumerate(args):
            if not isinstance(x, _torch.Tensor):
                is_copied |= isinstance(x, list)
                continue
            # With a backward, autograd would have stopped recording by now.
            if x.requires_grad and _torch.is_grad_enabled():
                raise RuntimeError(f"{name}: an input needs a gradient; give custom_op a backward=")
            on_gpu = x if x.is_cuda else on_gpu
            is_copied |= i not in mutated and not x.is_contiguous()
        run = on_copies if is_copied else launch
        if on_gpu is None:
            return _checked(name, run(*args, **kwargs))
        outer = _core.lend_stream(
            cuda_device(on_gpu.get_device()), _tensors.current_stream_of(on_gpu)
        )
        try:
            return _checked(name, run(*args, **kwargs))
        finally:
            _core.lend_stream(*outer)

    def on_copies(*args: Any, **kwargs: Any) -> Any:
        values, keywords = _contiguous_arguments(args, kwargs, mutated)
        given, taken = [*args, *kwargs.values()], [*values, *keywords.values()]
        result = launch(*values, **keywords)
        # Elsewhere a written copy proves nothing: a kernel may only have left out `const`.
        if result is None and not mutated and _has_written_copy(given, taken):
            raise RuntimeError(
                f"{name}: launch wrote only to the contiguous copy of an argument, so its work is "
                "lost; name that argument in mutates_args"
            )
        return result

    return call


def _has_written_copy(given: list[Any], taken: list[Any]) -> bool:
    """A tensor made in inference mode counts no writes."""
    pairs = zip(_flattened(given), _flattened(taken), strict=True)
    return any(copy is not x and not copy.is_inference() and copy._version for x, copy in pairs)


def _flattened(values: Iterable[Any]) -> list[Any]:
    return [item for value in values for item in (value if isinstance(value, list) else [value])]


def _checked(name: str, result: Any) -> Any:
    results = result if type(result) in (tuple, list) else [result]
    if result is not None and Array in map(type, results):
        raise TypeError(f"{name}: a result is an mk.Array; return torch.from_dlpack of it")
    return result


def _save_inputs(ctx: Any, inputs: tuple[Any, ...], output: Any, **named: Any) -> None:
    """Tensors go through `save_for_backward`, so that autograd notices a change to one."""
    items = _flattened(inputs)
    ctx.save_for_backward(*(x if isinstance(x, _torch.Tensor) else None for x in items))
    ctx.others = [None if isinstance(x, _torch.Tensor) else x for x in items]
    ctx.lengths = [len(x) if isinstance(x, list) else None for x in inputs]
    ctx.named = named.get("keyword_only_inputs", {})


def _saved_inputs(ctx: Any) -> list[Any]:
    pairs = zip(ctx.saved_tensors, ctx.others, strict=True)
    items = (other if saved is None else saved for saved, other in pairs)
    return [next(items) if n is None else list(itertools.islice(items, n)) for n in ctx.lengths]


def _no_gradient(value: Any) -> list[None] | None:
    is_tensors = isinstance(value, list) and all(isinstance(x, _torch.Tensor) for x in value)
    return [None] * len(value) if is_tensors else None


def _gradients_by(name: str, backward: Callable[..., Any]) -> Callable[..., Any]:
    def call(ctx: Any, *grads: Any) -> tuple[Any, ...]:
        inputs = _saved_inputs(ctx)
        found = _checked(name, backward(*map(_contiguous, (*grads, *inputs)), **ctx.named))
        found = found if isinstance(found, tuple) else (found,)
        # Those that it leaves out at the end have no gradient.
        return (*found, *map(_no_gradient, inputs[len(found) :]))

    return call
