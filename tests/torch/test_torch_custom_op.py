"""mk.torch.custom_op, direct calls under torch.compile, and tuning on tensors."""

import re
import subprocess
import sys
from pathlib import Path

import metal_kernels as mk
import pytest
import torch

# PyTorch's compiler warns of its own deprecations, and of each native call that breaks a graph.
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:Dynamo does not know")


@pytest.fixture(scope="module")
def cube(lib):
    """The manual's example."""
    page, names = (Path(__file__).parents[2] / "docs/pytorch.md").read_text(), {}
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], names)
    return names["cube"]


@pytest.fixture(scope="module")
def add_to(lib):
    def launch(x: torch.Tensor, y: torch.Tensor) -> None:
        lib.add_float(x, y)

    return mk.torch.custom_op("tests::add_to", launch, mutates_args=["y"])


def test_results_and_gradients_of_a_strided_tensor(cube, place):
    x = torch.randn(3, 5, device=place, requires_grad=True)
    y = cube(x.T)
    y.sum().backward()
    torch.testing.assert_close((y, x.grad), (x.T**3, 3 * x**2))


def test_opcheck(cube, add_to, place):
    x = torch.randn(3, 5, device=place)
    for op, arguments in [(cube, (x.T.requires_grad_(),)), (add_to, (x, x + 1))]:
        assert set(torch.library.opcheck(op, arguments).values()) == {"SUCCESS"}


def test_a_whole_graph_compiles(cube, place):
    x = torch.randn(7, device=place, requires_grad=True)
    torch.compile(lambda x: cube(x + 1).sum(), fullgraph=True, backend="aot_eager")(x).backward()
    torch.testing.assert_close(x.grad, 3 * (x + 1) ** 2)


def test_a_strided_tensor_to_write_is_refused(add_to, place):
    x = torch.ones(2, 2, device=place)
    with pytest.raises(ValueError, match="not C-contiguous"):
        add_to(x, x.clone().T)


def test_a_write_that_a_copy_would_lose_is_refused(lib, place):
    def launch(x: torch.Tensor, y: torch.Tensor) -> None:
        lib.add_float(x, y)

    x = torch.ones(2, 2, device=place)
    with pytest.raises(RuntimeError, match="name that argument in mutates_args"):
        mk.torch.custom_op("tests::forgetful", launch)(x, x.clone().T)


def test_a_kernel_that_leaves_out_const_may_read_a_copy(place):
    kernel = mk.compile(
        "kernel void second(device float* x, device float* y) { *y = x[1]; }"
    ).second

    def launch(x: torch.Tensor) -> torch.Tensor:
        kernel(x, y := x.new_empty(()), threads=1)
        return y

    x = torch.randn(2, 2, device=place)
    assert mk.torch.custom_op("tests::no_const", launch)(x.T) == x[1, 0]


def test_a_keyword_is_made_contiguous(lib, place):
    def launch(x: torch.Tensor, *, other: torch.Tensor) -> torch.Tensor:
        lib.add_float(other, y := x.clone())
        return y

    x = torch.randn(3, 3, device=place)
    torch.testing.assert_close(mk.torch.custom_op("tests::keyword", launch)(x, other=x.T), x + x.T)


def test_backward_sees_a_change_to_a_tensor_in_a_list():
    def launch(factors: list[torch.Tensor], scales: list[float]) -> torch.Tensor:
        return factors[0] * factors[1] * scales[0]

    def backward(grad, factors, scales):
        return [grad * other * scales[0] for other in factors[::-1]]

    product = mk.torch.custom_op("tests::listed", launch, backward=backward)
    x, y = torch.randn(3, requires_grad=True), torch.randn(3)
    product([x, y], [2.0]).sum().backward()
    torch.testing.assert_close(x.grad, 2 * y)
    result = product([x, y], [2.0])
    y += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        result.sum().backward()


def test_an_array_as_a_result_names_the_remedy():
    def launch(x: torch.Tensor) -> torch.Tensor:
        return mk.exp(x)

    with pytest.raises(TypeError, match=r"torch\.from_dlpack"):
        mk.torch.custom_op("tests::array", launch)(torch.ones(3))


def test_backward_gets_numbers_and_keywords_and_sees_a_change(lib):
    def launch(x: torch.Tensor, times: int, *, sign: float = 1.0) -> torch.Tensor:
        y = torch.zeros_like(x)
        for _ in range(times):
            lib.add_float(sign * x, y)
        return y

    op = mk.torch.custom_op("tests::times", launch, backward=lambda g, x, n, sign: g * n * sign)
    x = torch.ones(2, requires_grad=True)
    op(x, 3, sign=-1.0).sum().backward()
    assert x.grad.tolist() == [-3, -3]
    y = op(inner := x + 1, 3)
    inner += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


def test_what_is_missing_is_named_and_a_name_can_be_defined_again():
    def launch(x: torch.Tensor) -> torch.Tensor:
        return x + step

    for step in (1, 2):
        op = mk.torch.custom_op("tests::plain", launch)
        assert op(torch.zeros(1)).item() == step
    with pytest.raises(RuntimeError, match="backward="):
        op(torch.zeros(1, requires_grad=True))
    with pytest.raises(RuntimeError, match="fake="):
        op(torch.zeros(1, device="meta"))
    with pytest.raises(ValueError, match="mylib::rms"):
        mk.torch.custom_op("plain", launch)


@pytest.mark.parametrize("kind", ["kernel", "op", "fused"])
def test_a_direct_call_breaks_the_graph(lib, place, kind):
    twice = mk.fuse(lambda x: x + x)

    def function(x):
        y = x + 1
        if kind == "kernel":
            lib.add_float(x + 1, y)
        else:
            y = torch.from_dlpack(mk.add(y, y) if kind == "op" else twice(y))
        return y - 1

    x = torch.arange(4.0, device=place)
    assert torch.compile(function, backend="eager")(x).tolist() == [1, 3, 5, 7]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")
def test_a_cuda_graph_replays_the_op(cube):
    x, graph = torch.ones(1000, device="cuda"), torch.cuda.CUDAGraph()
    cube(x)
    with torch.cuda.graph(graph):
        y = cube(cube(x))
    x.fill_(2)
    graph.replay()
    assert y.tolist() == [512] * 1000


def test_tuning_copies_tensors(lib, place):
    x, y = (torch.arange(64, dtype=torch.bfloat16, device=place) for _ in range(2))
    mk.autotune(lambda x, y, n: lib.add_bfloat(x, y, group_size=n), {"n": [8, 32]})(x, y)
    assert torch.equal(y, 2 * x)


def test_importing_the_package_leaves_pytorch_out():
    code = "import metal_kernels, sys; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
