"""Kernels that call functions in other objects."""

import metal_kernels as mk
import numpy as np
import pytest

PRELUDE = "#include <metal_stdlib>\nusing namespace metal;\n"
TWICE = "float f(float x) { return 2 * x; }\n"


def kernel(statement="x[i] = f(x[i]);", before="float f(float x);"):
    head = "kernel void k(device float* x, uint i [[thread_position_in_grid]])"
    return f"{PRELUDE}{before}\n{head} {{ {statement} }}\n"


def result(library, device):
    x = np.array([1, 2, 3], np.float32)
    library.k(x, device=device)
    return x.tolist()


@pytest.mark.parametrize("form", ["text", "bytes", "file", "callable", "named", "only-msl"])
def test_each_form_of_object(device, tmp_path, form):
    path = tmp_path / "twice.metal"
    path.write_text(TWICE)
    link = {
        "text": [TWICE],
        "bytes": (TWICE.encode(),),
        "file": [path],
        "callable": iter([lambda: path]),
        "named": {"twice": TWICE},
        "only-msl": [{"metal": TWICE}],
    }[form]
    assert result(mk.compile(kernel(), link=link), device) == [2, 4, 6]


def test_headers_declare_what_they_need(device, tmp_path):
    files = {
        "main.metal": kernel("x[i] = f(x[i]) + g(x[i]);", '#include "lib/f.h"\n#include "lib/g.h"'),
        "lib/f.h": '#pragma once\n#pragma metal_kernels link "f.metal"\nfloat f(float);',
        "lib/g.h": '#pragma metal_kernels link "generated"\nfloat g(float);',
        "lib/f.metal": '#include "f.h"\n#include "g.h"\nfloat f(float x) { return g(x) * GAIN; }',
    }
    (tmp_path / "lib").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    link = {"generated": lambda: "float g(float x) { return x + 1; }"}
    library = mk.compile(tmp_path / "main.metal", link=link, defines={"GAIN": 10})
    for name in files:
        (tmp_path / name).unlink()
    assert result(library, device) == [22, 33, 44]


def test_private_names_and_macros_stay_apart(device):
    def private(value):
        return f"""
            #ifndef OFFSET
            #define OFFSET {value}
            #endif
            constant float gain = {value};
            struct Settings {{ float shift = OFFSET; }};
            static float own(float x) {{ return gain * x + Settings().shift; }}
            namespace {{ float hidden() {{ return {value}; }} }}
            template <typename T> inline T mine(T x) {{ return own(x) + hidden(); }}
        """

    source = kernel(
        "x[i] = mine(x[i]) + f(x[i]) + g(x[i]);", private(1) + "float f(float); float g(float);"
    )
    link = [
        private(10) + "float f(float x) { return mine(x); }",
        private(100) + "float g(float x) { return mine(x); }",
    ]
    assert result(mk.compile(source, link=link), device) == [333, 444, 555]


@pytest.mark.parametrize("guard", ["#pragma once\n", ""], ids=["guarded", "unguarded"])
def test_objects_share_a_header(device, tmp_path, guard):
    (tmp_path / "pair.h").write_text(
        f"{guard}#define ONE 1\n"
        "struct Pair { float a, b; }; typedef Pair Two;\n"
        "inline Pair operator+(Pair p, float c) { return {p.a + c, p.b + c}; }\n"
        "inline float total(Two p) { return p.a + p.b; }\n"
        "Pair grown(Pair p);\n"
    )
    source = kernel("x[i] = total(grown({x[i], ONE}));", '#include "pair.h"')
    link = ['#include "pair.h"\nPair grown(Pair p) { return p + total(p) + ONE; }']
    assert result(mk.compile(source, link=link, include_dirs=[tmp_path]), device) == [8, 11, 14]


def test_a_linked_function_may_cooperate(device):
    link = [PRELUDE + "float f(float x) { return simd_sum(x); }"]
    assert result(mk.compile(kernel(), link=link), device) == [6, 6, 6]


def test_each_device_runs_its_own_implementation(device):
    microkernel = {
        "metal": "float f(float x) { return x + 10; }",
        "cuda": 'extern "C" __device__ float f(float x) { return __fadd_rn(x, 20); }',
        "cpu": lambda: "#include <cmath>\nfloat f(float x) noexcept { return std::fabs(x) + 30; }",
    }
    library = mk.load(mk.compile(kernel(), link=[microkernel]).to_bytes())
    added = {"metal": 10, "cuda": 20, "cpu": 30}[device.kind]
    assert result(library, device) == [added + 1, added + 2, added + 3]


def test_a_microkernel_takes_vectors_pointers_and_references(device):
    declarations = """
        namespace lib { float2 swapped(float2 v); }
        extern "C" void add(device float* to, thread const float2& v, thread int& calls);
        uint seven(void);
    """
    metal = """
        namespace lib { float2 swapped(float2 v) { return v.yx; } }
        extern "C" void add(device float* to, thread const float2& v, thread int& calls) {
          *to += v.x - v.y;
          ++calls;
        }
        uint seven() { return SEVEN; }
    """
    native = """
        struct Two { float x, y; };
        namespace lib { Two swapped(Two v) { return {v.y, v.x}; } }
        extern "C" void add(float* to, const Two& v, int& calls) { *to += v.x - v.y; ++calls; }
        unsigned seven() { return SEVEN; }
    """
    body = "int n = 0; add(x + i, lib::swapped(float2(seven(), 100)), n); x[i] += n;"
    link = [{"metal": PRELUDE + metal, "cuda": native, "cpu": native}]
    library = mk.compile(kernel(body, declarations), link=link, defines={"SEVEN": 7})
    assert result(library, device) == [95, 96, 97]


def test_an_instance_links_too(device):
    source = "#define HALF half\nfloat f(float);\ntemplate <typename T> kernel void k(device T* x)"
    library = mk.compile(source + " { x[0] = f(x[0]); }", link=[TWICE])
    x = np.array([3], np.float16)
    library.instantiate("k", "HALF")(x, device=device)
    assert x.tolist() == [6]


@pytest.mark.parametrize("link", [[], [TWICE, "// Again.\n" + TWICE]], ids=["missing", "duplicate"])
def test_a_symbol_that_does_not_link_is_named(device, link):
    with pytest.raises(mk.CompileError, match=r"\bf\b"):
        result(mk.compile(kernel(), link=link), device)
