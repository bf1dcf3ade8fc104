"""Saving a library, loading it elsewhere, inspecting it, and the cache's command."""

import json
import os
import sys
from pathlib import Path

import metal_kernels as mk
import numpy as np
import pytest
from metal_kernels._cli import main
from metal_kernels._toolchain.options import Options
from metal_kernels._toolchain.targets.metal import MetalCompiler
from support.processes import output_of

# Written once, by the first release. Never write it again: every release must open this very file.
VERSION_1 = Path(__file__).parent / "data" / "version_1.mklib"
FAKE_XCRUN = Path(__file__).parents[1] / "apple/cross/fake_xcrun.py"
SOURCE = """\
kernel void scale(device const float* x, device float* y, uint i [[thread_position_in_grid]]) {
  y[i] = 3 * x[i];
}
"""


def scaled(library, device):
    y = np.zeros(2, np.float32)
    library.scale(np.array([1, 2], np.float32), y, device=device)
    return y.tolist()


def test_another_process_needs_no_compiler(device, tmp_path):
    library = mk.compile(SOURCE)
    scaled(library, device)
    (tmp_path / "saved").write_bytes(library.to_bytes())
    script = f"""
        from metal_kernels._toolchain import tools
        del tools.find_clang
        y = np.zeros(1, "f")
        mk.load({str(tmp_path / "saved")!r}).scale(np.ones(1, "f"), y, device={str(device)!r})
        print(y)
    """
    elsewhere = str(tmp_path / "another cache")
    assert output_of(script, METAL_KERNELS_CACHE_DIR=elsewhere) == "[3.]"


def test_the_first_format_still_loads(device):
    info = mk.inspect(VERSION_1)
    assert (info.format, info.format_version, info.kernel_names) == ("bundle", "1", ("scale",))
    assert scaled(mk.load(VERSION_1), device) == [7, 14]


def test_a_kernel_maps_over_a_dask_array_on_a_local_cluster(device, tmp_path):
    script = f"""
        import dask.array
        from distributed import Client

        def apply(block, kernel):
            result = np.empty_like(block)
            kernel(block, result, device={str(device)!r})
            return result

        kernel = mk.compile({SOURCE!r}).scale
        x = dask.array.arange(1000, chunks=100, dtype="f")
        settings = dict(host="127.0.0.1", dashboard_address=None, local_directory={str(tmp_path)!r})
        with Client(n_workers=2, threads_per_worker=2, **settings):
            y = x.map_blocks(apply, kernel, meta=np.empty(0, "f")).compute()
        print(np.array_equal(y, 3 * np.arange(1000)))
    """
    assert output_of(script) == "True"


@pytest.mark.parametrize("read", [mk.load, mk.inspect])
def test_bad_bytes_are_a_library_error(read, tmp_path):
    data = VERSION_1.read_bytes()
    cases = [("truncated", b""), ("truncated", data[:-1]), ("truncated", b"MTLB\1")]
    cases += [("corrupt", data.replace(b"scale", b"scald")), ("headerless", data[24:])]
    for fault, damaged in cases:
        (tmp_path / "file").write_bytes(damaged)
        for given in (damaged, tmp_path / "file"):
            with pytest.raises(mk.LibraryError, match=f"is {fault}"):
                read(given)
    with pytest.raises(mk.LibraryError, match="import it and pass the module"):
        read(mk._core.__file__)
    with pytest.raises(FileNotFoundError):
        read(tmp_path / "absent")
    with pytest.raises(TypeError, match="bytes or a path"):
        read(3)


def test_inspecting_a_metallib(tmp_path, capsys, monkeypatch):
    # The fake runs under the python3 on PATH, which needs our clang.
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    path = tmp_path / "scale.metallib"
    path.write_bytes(MetalCompiler(str(FAKE_XCRUN), "15.0").build(SOURCE, Options()))
    images = ("metallib macOS 15.0",)
    expected = ("metallib", "1.2.8", ("scale",), "3.1", "2.7", "macOS 15.0", images, False)
    assert mk.inspect(path) == mk.inspect(bytearray(path.read_bytes())) == expected
    assert mk.inspect(mk.load(path).to_bytes())[2:] == expected[2:]
    assert main(["inspect", str(path)]) == 0
    assert capsys.readouterr().out.endswith("kernels:  1\n  scale\n")
    assert main(["inspect", "--json", str(path)]) == 0
    assert json.loads(capsys.readouterr().out)["target"] == "macOS 15.0"
    assert main(["inspect", __file__]) == 1
    assert "headerless" in capsys.readouterr().err


def test_the_cache_command(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("METAL_KERNELS_CACHE_DIR", str(tmp_path / "cache"))
    scaled(mk.compile(SOURCE), "cpu")
    assert main(["cache"]) == 0
    shown = capsys.readouterr().out
    assert str(tmp_path / "cache") in shown
    assert "entries: 0" not in shown
    assert main(["cache", "clear"]) == 0
    assert "entries: 0" in capsys.readouterr().out
