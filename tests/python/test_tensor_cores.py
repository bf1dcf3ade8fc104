"""CUDA's matrix products: on the CPU, with a model of each instruction, and assembled."""

import sys
from pathlib import Path

import metal_kernels as mk
import pytest
from metal_kernels._toolchain.program import Program
from metal_kernels._toolchain.targets.cpu import Cpu
from support.tensors import Product, source_of

MODEL = Path(__file__).with_name("support") / "tensor_core_model.h"
WARPS = [
    Product("half half float", 32, 32, 1),
    Product("bfloat bfloat bfloat", 24, 16, 1, "ab", cooperative=True),
    Product("half half half", 64, 64, 4),
    Product("bfloat bfloat float", 40, 72, 4, "ab", cooperative=True),
    Product("half half float", 64, 32, 2, "b"),
    Product("float float float", 40, 72, 4, "b"),
    Product("float float float", 64, 64, 4, "a", cooperative=True),
    Product("char half half", 24, 48, 3, cooperative=True),
]
WARPGROUPS = [
    Product("half half float", 64, 64, 4, "b"),
    Product("bfloat bfloat float", 128, 128, 4, "a", cooperative=True),
    Product("half half half", 128, 256, 8),
    Product("half half half", 16, 64, 4, "b"),
    Product("float float float", 128, 64, 4),
    Product("float float float", 24, 40, 4, "ab", cooperative=True),
]
CASES = [(80, product) for product in WARPS] + [(90, product) for product in WARPGROUPS]


@pytest.fixture(scope="module")
def modelled(tmp_path_factory):
    """A library for each architecture. The folder's two headers are found before ours."""
    folder = tmp_path_factory.mktemp("model")
    for name, header in {
        "cpu/tensors": "stdlib/cuda/tensors.h",
        "cuda/tensor_instructions": MODEL,
    }.items():
        path = folder / f"stdlib/{name}.h"
        path.parent.mkdir(parents=True)
        path.write_text(f'#include "{header}"\n')
    flags, libraries = Cpu.flags.fget, {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("METAL_KERNELS_FIBERS", "1")
        for number, products in ((80, WARPS), (90, WARPGROUPS)):
            more = ("-iquote", str(folder), f"-DMK_CUDA_ARCHITECTURE={number}")
            patch.setattr(Cpu, "flags", property(lambda cpu, more=more: (*flags(cpu), *more)))
            program = Program.from_source(source_of(products), language_version="4.0")
            program.cpu_code()
            libraries[number] = mk.load(program.to_bytes())
    return libraries


@pytest.mark.parametrize(("architecture", "product"), CASES, ids=str)
def test_the_model_gives_the_product(modelled, architecture, product):
    # Aligned and deep enough to reuse each stage, then ragged, in words and in elements.
    whole, taller = (product.rows, product.columns, 328), (product.rows + 3, 21, 67)
    for m, n, k in [whole, (24, 40, 8), (22, 38, 70), taller]:
        product.check(modelled[architecture], "cpu", m, n, k)


@pytest.mark.skipif(sys.platform != "linux", reason="NVIDIA's libraries need Linux")
@pytest.mark.parametrize(
    ("architecture", "portable_has", "cubin_has"),
    [(75, b"fma", b"sm_75"), (80, b"mma.sync", b"sm_80"), (90, b"mma.sync", b"sm_90a")],
)
def test_each_architecture_assembles(architecture, portable_has, cubin_has):
    program = Program.from_source(source_of(WARPGROUPS[:1]), language_version="4.0")
    cubin = program.cuda_code(architecture).image
    assert cubin.kind == "cubin"
    assert cubin_has in cubin.data
    assert (b"_workspace" in cubin.data) == (architecture >= 80)
    ptx = next(image.data for image in program._images if image.kind == "ptx")
    assert portable_has in ptx
    assert b"wgmma" not in ptx  # A later GPU could not load it.
