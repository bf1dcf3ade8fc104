import argparse
import json
import subprocess
import sys

import pytest
from _toolchain import cuda_targets, nvrtc
from _toolchain.cuda_targets import CudaTargets
from _toolchain.errors import ToolchainError
from _toolchain.steps import probe_cuda
from _toolchain.steps.common import CudaSetup

SUPPORTED = (75, 80, 86, 90, 120)
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="NVRTC exists only for Linux")


def test_a_list_gets_ptx_for_its_newest():
    requested = cuda_targets.parse_architectures("120;75, 90;75")
    assert cuda_targets.targets_for_list(requested, SUPPORTED) == CudaTargets((75, 90, 120), 120)


@pytest.mark.parametrize("text", ["sm_80", "8.0", "80;all", ";"])
def test_a_malformed_list_shows_a_good_one(text):
    with pytest.raises(ToolchainError, match="such as '80;90'"):
        cuda_targets.parse_architectures(text)


def test_an_unsupported_architecture_shows_the_choice():
    with pytest.raises(ToolchainError, match=r"names 70, .* choose from 75, 80"):
        cuda_targets.targets_for_list([70, 80], SUPPORTED)


@pytest.mark.parametrize(
    ("gpus", "expected"),
    [
        ([], CudaTargets((80,), 80)),
        ([90], CudaTargets((90,))),
        ([90, 75], CudaTargets((75, 90))),
        ([130], CudaTargets((), 120)),
        ([80, 89, 130], CudaTargets((80,), 86)),
        ([70], CudaTargets()),
    ],
)
def test_the_default_suits_the_gpus_found(gpus, expected):
    assert cuda_targets.targets_for_gpus(gpus, SUPPORTED) == expected


@pytest.mark.parametrize(("init_status", "expected"), [(0, {86, 120}), (100, set())])
def test_gpus_are_asked_of_the_driver(tmp_path, init_status, expected):
    source = f"""extern "C" {{
      int cuInit(unsigned) {{ return {init_status}; }}
      int cuDeviceGetCount(int* count) {{ *count = 2; return 0; }}
      int cuDeviceGet(int* device, int ordinal) {{ *device = ordinal ? 120 : 86; return 0; }}
      int cuDeviceGetAttribute(int* value, int attribute, int device) {{
        *value = attribute == 75 ? device / 10 : device % 10;
        return attribute != 75 && attribute != 76;
      }} }}"""
    driver = tmp_path / "driver.so"
    command = ["c++", "-shared", "-fPIC", "-x", "c++", "-", "-o", driver]
    subprocess.run(command, input=source, text=True, check=True)
    assert cuda_targets.installed_gpus(str(driver)) == expected


def test_no_driver_means_no_gpus(tmp_path):
    assert cuda_targets.installed_gpus(str(tmp_path / "absent.so")) == set()


@pytest.fixture(scope="module")
def compiler():
    found = nvrtc.find_nvrtc()
    assert found, "run 'pip install nvidia-cuda-nvrtc'"
    return found


@linux_only
def test_nvrtc_gives_a_cubin_and_ptx(compiler, tmp_path):
    (tmp_path / "with space").mkdir()
    (tmp_path / "with space/one.h").write_text("int one() { return 1; }")
    source = '#include "one.h"\nextern "C" __global__ void fill(int* x) { *x = one(); }'
    cubin, ptx = compiler.compile(source, "a.cu", 90, [tmp_path / "with space"])
    assert (cubin.architecture, cubin.is_ptx, cubin.data[:4]) == (90, False, b"\x7fELF")
    assert ptx.is_ptx
    assert b".target sm_90" in ptx.data
    assert b"\0" not in ptx.data


@linux_only
def test_nvrtc_errors_name_the_authors_line(compiler):
    with pytest.raises(ToolchainError, match=r"mine\.metal\(7\): error.*missing"):
        compiler.compile('#line 7 "mine.metal"\nint a = missing;', "a.cu", 80, [])


@linux_only
def test_the_first_wheel_that_opens_is_used(compiler, tmp_path, monkeypatch):
    libraries = []
    for name in ("isolated", "broken"):
        (tmp_path / name / "nvidia/cu13/lib").mkdir(parents=True)
        libraries.append(tmp_path / name / "nvidia/cu13/lib/libnvrtc.so.13")
        monkeypatch.syspath_prepend(tmp_path / name)
    libraries[0].symlink_to(compiler.library)
    libraries[1].write_text("not a library")
    assert nvrtc.find_nvrtc().library == str(libraries[0])


@pytest.fixture
def probe(tmp_path, capsys):
    def run(architectures=""):
        output = tmp_path / "cuda.json"
        probe_cuda.run(argparse.Namespace(output=output, architectures=architectures, disabled=""))
        return CudaSetup.load(output), json.loads(capsys.readouterr().out)

    return run


def test_without_nvrtc_the_build_warns_and_carries_on(probe, monkeypatch):
    monkeypatch.setattr(probe_cuda, "find_nvrtc", lambda: None)
    setup, report = probe()
    assert "pip install nvidia-cuda-nvrtc" in setup.why_not
    assert (report["works"], report["level"]) == (False, "WARNING")


def test_none_is_no_cause_for_a_warning(probe):
    setup, report = probe("none")
    assert "'none'" in setup.why_not
    assert (report["works"], report["level"]) == (False, "STATUS")


@linux_only
def test_a_gpu_too_old_for_nvrtc_is_explained(probe, monkeypatch):
    monkeypatch.setattr(probe_cuda, "installed_gpus", lambda: {35})
    assert "GPU was older than sm_" in probe()[0].why_not
