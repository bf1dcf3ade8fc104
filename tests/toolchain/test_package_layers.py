"""The direction of the package's imports and of the C++ includes, read from their source."""

import graphlib
import re
from pathlib import Path

import pytest
from harness.layers import Package

ROOT = Path(__file__).parents[2]
LAYERS = (
    ("_core", "_errors", "_fork", "_moved", "_toolchain", "_pyinstaller"),
    ("_devices", "_types"),
    ("_arrays",),
    ("_ops", "_debug"),
    ("_kernels",),
    ("random",),
    ("_fuse", "_tuning", "compat", "torch"),
    ("_helpers",),
    ("__init__",),
    ("_cli",),
    ("__main__",),
)
PACKAGE = Package(ROOT / "python/metal_kernels", "metal_kernels", LAYERS, counts_type_imports=False)
# Only type checkers read the extension module's stubs.
PACKAGE.imports.update({name: set() for name in PACKAGE.imports if name.startswith("_core")})

# What each folder of csrc/ may include, besides its own files.
INCLUDES = {
    "abi": (),
    "runtime": ("abi/", "stdlib/logs/interface.h"),
    "backends/cpu": ("abi/", "runtime/", "stdlib/cpu/checked/interface.h"),
    "backends/cuda": ("abi/", "runtime/"),
    "backends/metal": ("abi/", "runtime/"),
    "ops": ("abi/", "runtime/", "metal/"),
    # The sanitizer exists only on the CPU, so the runtime has no interface for it.
    "bindings": ("abi/", "runtime/", "ops/", "backends/cpu/sanitizer/sanitizer.h"),
}


def cpp_files(folder):
    files = (ROOT / "csrc" / folder).rglob("*")
    return {path: path.read_text("utf-8") for path in files if path.suffix in (".h", ".cpp", ".mm")}


def test_every_folder_has_a_layer():
    assert PACKAGE.folders_without_a_layer() == set()


def test_every_import_is_found():
    assert "_kernels.builds" in PACKAGE.imports["_kernels.library"]
    assert PACKAGE.imports_not_found() == set()


def test_imports_go_one_way():
    assert PACKAGE.imports_against_the_layers() == []


def test_no_modules_import_each_other():
    order = PACKAGE.import_order()
    assert order.index("_arrays.array") < order.index("__init__")


@pytest.mark.parametrize(
    "statement", ["from . import high", "from toy.high import x", "import toy.high"]
)
def test_an_upward_import_is_noticed_unless_it_is_for_types(tmp_path, statement):
    def package(heading):
        (tmp_path / "high.py").write_text("from . import low")
        (tmp_path / "low.py").write_text(f"{heading}:\n    {statement}")
        return Package(tmp_path, "toy", [["low"], ["high"]], counts_type_imports=False)

    assert package("if TYPE_CHECKING").imports_against_the_layers() == []
    late = package("def late()")
    assert late.imports_against_the_layers() == ["low imports high"]
    with pytest.raises(graphlib.CycleError):
        late.import_order()


def test_every_cpp_file_of_the_host_has_a_rule():
    ruled = {path for folder in (*INCLUDES, "stdlib") for path in cpp_files(folder)}
    assert cpp_files("").keys() - ruled == set()


@pytest.mark.parametrize("folder", INCLUDES)
def test_includes_go_one_way(folder):
    included = [
        (path.name, header)
        for path, text in cpp_files(folder).items()
        for header in re.findall(r'^\s*#\s*(?:include|import) "(.*?)"', text, re.M)
    ]
    allowed = (f"{folder}/", *INCLUDES[folder])
    assert included
    assert [(file, header) for file, header in included if not header.startswith(allowed)] == []


def test_the_bindings_import_no_private_module():
    files = cpp_files("bindings")
    assert [path.name for path, text in files.items() if '"metal_kernels._' in text] == []
