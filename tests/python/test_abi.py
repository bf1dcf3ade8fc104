"""Other people's wheels hold the structs of csrc/abi, and must load in every later release."""

import ctypes
import re
import subprocess
import types
from pathlib import Path

import metal_kernels as mk
import numpy as np
import pytest
from metal_kernels._toolchain.headers import header_root
from metal_kernels._toolchain.images import abi_version
from metal_kernels._toolchain.tools import find_host_compiler

DATA = Path(__file__).with_name("data")
CAPSULE_NAME = b"metal_kernels.bundle"  # A capsule borrows its name.


def declarations(*headers):
    text = "".join(header.read_text("utf-8") for header in headers)
    text = re.sub(r"//.*|#(pragma|include).*", "", text)
    # Each starts in the first column, and their order does not matter.
    found = re.split(r"\n(?=[#\w])", text)
    return sorted(filter(None, ("".join(item.split()) for item in found)))


def module_of_version(version, folder):
    path = folder / "module.so"
    flags = ["-std=c++17", "-shared", "-fPIC", f"-DVERSION={version}", "-o", path]
    subprocess.run([*find_host_compiler(), *flags, DATA / "module_1.cpp"], check=True)
    bundle = ctypes.c_uint.in_dll(ctypes.CDLL(str(path)), "bundle")
    prototype = ctypes.PYFUNCTYPE(ctypes.py_object, *[ctypes.c_void_p] * 3)
    new_capsule = prototype(("PyCapsule_New", ctypes.pythonapi))
    module = types.ModuleType("old")
    module.__metal_kernels_bundle__ = new_capsule(ctypes.addressof(bundle), CAPSULE_NAME, None)
    return module


def test_the_structs_change_only_with_the_version():
    current = declarations(*(header_root() / "abi").glob("*.h"))
    assert current == declarations(DATA / f"abi_{abi_version()}.h"), "see docs/architecture.md"


@pytest.mark.parametrize("sanitize", ["0", "1"])  # It has no source to check.
def test_a_module_of_version_1_runs(tmp_path, monkeypatch, sanitize):
    monkeypatch.setenv("METAL_KERNELS_SANITIZE", sanitize)
    out = np.zeros(100, "uint32")
    mk.load(module_of_version(1, tmp_path)).count(out, 3, group_size=32, device="cpu")
    np.testing.assert_array_equal(out, 3 * np.arange(100))


def test_a_newer_module_is_refused(tmp_path):
    newer = abi_version() + 1
    with pytest.raises(mk.LibraryError, match=rf"old: .*version {newer}.*upgrade metal_kernels"):
        mk.load(module_of_version(newer, tmp_path))


def test_other_modules_are_refused():
    with pytest.raises(mk.LibraryError, match="'numpy' holds no kernels"):
        mk.load(np)
    impostor = types.ModuleType("impostor")
    impostor.__metal_kernels_bundle__ = 0
    with pytest.raises(mk.LibraryError, match="not a bundle"):
        mk.load(impostor)
