"""Another project's module and ready-made metallib, built for macOS by the public functions."""

import os
import sys
import sysconfig

import pytest
from cross_tools import REPOSITORY, run
from mac_module import embedded_metallibs, exported_symbols, link_problems, version_problems

PROJECT = """\
cmake_minimum_required(VERSION 3.21)
project(mine LANGUAGES CXX OBJCXX)
find_package(metal_kernels CONFIG REQUIRED)
metal_kernels_add_module(_kernels SOURCES "${SHADER}")
add_library(own MODULE own.mm)
metal_kernels_embed(own METALLIB ready.metallib)
"""
OWN = """\
#include EMBEDDED_METALLIB_HEADER
extern "C" id make(id<MTLDevice> device) { return own_metal::createLibrary(device, nullptr); }
"""
READY = "MTLB, and a payload to look for"


@pytest.fixture(scope="module")
def built(mac_toolchain, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shipped")
    for name, text in {"CMakeLists.txt": PROJECT, "own.mm": OWN, "ready.metallib": READY}.items():
        (folder / name).write_text(text)
    variables = {
        "CMAKE_TOOLCHAIN_FILE": mac_toolchain.cmake_file,
        "METAL_KERNELS_CPU_FLAGS": "-O0",
        "CMAKE_OSX_ARCHITECTURES": "arm64",
        "Python_EXECUTABLE": sys.executable,
        "Python_INCLUDE_DIR": mac_toolchain.python_headers,
        "metal_kernels_DIR": REPOSITORY / "cmake",
        "METAL_KERNELS_XCRUN": REPOSITORY / "tests/apple/cross/fake_xcrun.py",
        "SHADER": REPOSITORY / "examples/fused_rows/kernels/softmax.metal",
    }
    definitions = (f"-D{name}={value}" for name, value in variables.items())
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MACOSX_DEPLOYMENT_TARGET", "14.0")
        patch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
        run("cmake", "-GNinja", "-S", folder, "-B", folder / "out", *definitions)
        run("cmake", "--build", folder / "out")
    return folder / "out"


def test_the_module_holds_a_metallib_and_exports_one_name(built):
    module = built / "_kernels.abi3.so"
    (metallib,) = embedded_metallibs(module.read_bytes())
    assert "softmax_float16" in metallib.kernel_names
    assert version_problems(module, (14, 0)) == []
    assert exported_symbols(module) == ["_PyInit__kernels"]


def test_the_embedding_links_the_frameworks_and_hides_its_bytes(built):
    module = built / "libown.so"
    assert module.read_bytes().count(READY.encode()) == 1
    assert exported_symbols(module) == ["_make"]
    assert link_problems(module) == []
