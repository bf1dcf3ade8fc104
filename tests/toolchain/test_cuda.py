import argparse
import json
import re
import subprocess
from pathlib import Path

import pytest
from _toolchain.errors import ToolchainError
from _toolchain.steps import probe_cuda
from _toolchain.steps.common import CudaSetup
from _toolchain.targets import architectures
from _toolchain.targets.architectures import CudaTargets
from _toolchain.targets.assembler import find_assembler, open_assembler
from _toolchain.targets.nvidia import assembler_candidates
from harness.programs import linux_only

SUPPORTED = (61, 75, 80, 86, 90, 120)
PTX = b""".version 7.8
.target sm_80
.address_size 64
.visible .entry nothing() { ret; }
"""


def knows(gpu):
    return gpu in SUPPORTED


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("90;75, 80;75", CudaTargets((75, 80, 90), (80,))),
        ("80;86;90;120", CudaTargets((80, 86, 90, 120), (80,))),
        ("75;86", CudaTargets((75, 86), (80,))),
        ("61;80", CudaTargets((61, 80), (70,))),
        ("120", CudaTargets((120,), (80,))),
    ],
)
def test_a_list_gets_the_newest_ptx_that_serves_the_gpus_it_leaves_out(text, expected):
    requested = architectures.parse_architectures(text)
    assert architectures.targets_for_list(requested, knows) == expected


@pytest.mark.parametrize(("requested", "ptxs"), [([90, 120], (80,)), ([61, 75, 86], (60, 75, 80))])
def test_without_an_assembler_a_list_gets_ptx_for_each(requested, ptxs):
    assert architectures.targets_for_list(requested, None) == CudaTargets((), ptxs)


@pytest.mark.parametrize(
    "settings", ["pyproject.toml", "python/metal_kernels/_cli/project/pyproject.toml.in"]
)
def test_release_wheels_serve_every_gpu_from_sm_75_on(settings):
    text = (Path(__file__).parents[2] / settings).read_text()
    [listed] = re.findall(r'METAL_KERNELS_CUDA_ARCHITECTURES = "(.*?)"', text)
    gpus = (75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121)
    requested = architectures.parse_architectures(listed)
    targets = architectures.targets_for_list(requested, gpus.__contains__)
    for gpu in (*gpus, 130):
        has_cubin = any(cubin // 10 == gpu // 10 and cubin <= gpu for cubin in targets.cubins)
        assert has_cubin or min(targets.ptxs) <= gpu, gpu


@pytest.mark.parametrize("text", ["sm_80", "8.0", "80;all", ";"])
def test_a_malformed_list_shows_a_good_one(text):
    with pytest.raises(ToolchainError, match="such as '80;90'"):
        architectures.parse_architectures(text)


def test_an_unsupported_architecture_shows_the_choice():
    with pytest.raises(ToolchainError, match=r"names 70, .* choose from .*75, 80"):
        architectures.targets_for_list([70, 80], knows)


def test_an_architecture_older_than_any_ptx_is_refused():
    with pytest.raises(ToolchainError, match="sm_35 is older than sm_50"):
        architectures.targets_for_list([35], None)


@pytest.mark.parametrize(
    ("gpus", "assembled", "ptxs_alone"),
    [
        ([], CudaTargets((80,), (80,)), (80,)),
        ([90], CudaTargets((90,)), (80,)),
        ([90, 75], CudaTargets((75, 90)), (75, 80)),
        ([130], CudaTargets((), (80,)), (80,)),
        ([80, 89, 130], CudaTargets((80,), (80,)), (80,)),
        ([70], CudaTargets((), (70,)), (70,)),
        ([35], CudaTargets(), ()),
    ],
)
def test_the_default_suits_the_gpus_found(gpus, assembled, ptxs_alone):
    assert architectures.targets_for_gpus(gpus, knows) == assembled
    assert architectures.targets_for_gpus(gpus, None) == CudaTargets((), ptxs_alone)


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
    assert architectures.installed_gpus(str(driver)) == expected


def test_no_driver_means_no_gpus(tmp_path):
    assert architectures.installed_gpus(str(tmp_path / "absent.so")) == set()


@pytest.fixture(scope="module", params=["ptxas", "libnvJitLink"])
def assembler(request):
    return open_assembler(next(file for file in assembler_candidates() if request.param in file))


@linux_only
def test_the_assembler_gives_the_same_cubin_each_time(assembler):
    cubin = assembler.cubin(PTX, 90)
    assert cubin.startswith(b"\x7fELF")
    assert b"nothing" in cubin
    assert assembler.cubin(PTX, 90) == cubin != assembler.cubin(PTX, 80)


@linux_only
def test_the_assembler_says_what_it_knows(assembler, capfd):
    assert assembler.version >= 12030
    assert [assembler.knows(gpu) for gpu in (75, 90, 35, 990)] == [True, True, False, False]
    assert capfd.readouterr() == ("", "")


@linux_only
def test_the_assemblers_errors_show(assembler):
    with pytest.raises(ToolchainError, match=r"(?s)do not assemble for sm_90.*missing"):
        assembler.cubin(PTX.replace(b"ret;", b"bra missing;"), 90)


@linux_only
def test_ptxas_is_preferred_and_the_first_wheel_that_works_is_used(tmp_path, monkeypatch):
    ptxas = next(file for file in assembler_candidates() if file.endswith("ptxas"))
    files = {"isolated": "bin/ptxas", "broken": "bin/ptxas", "older": "lib/libnvJitLink.so.13"}
    paths = [tmp_path / name / "nvidia/cu13" / file for name, file in files.items()]
    for name, path in zip(files, paths, strict=True):
        path.parent.mkdir(parents=True)
        monkeypatch.syspath_prepend(tmp_path / name)
    paths[0].symlink_to(ptxas)
    paths[1].write_text("not a program")
    paths[2].symlink_to(next(file for file in assembler_candidates() if "nvJitLink" in file))
    assert find_assembler().file == str(paths[0])


@pytest.fixture
def probe(tmp_path, capsys):
    def run(architectures=""):
        output = tmp_path / "cuda.json"
        settings = {"architectures": architectures, "disabled": "", "with_microkernels": False}
        probe_cuda.run(argparse.Namespace(output=output, **settings))
        return CudaSetup.load(output), json.loads(capsys.readouterr().out)

    return run


@linux_only
def test_with_the_assembler_a_build_gets_cubins(probe):
    setup, report = probe("80;90")
    assert (setup.assembler, setup.cubins, setup.ptxs) == (find_assembler().file, [80, 90], [80])
    assert "sm_80, sm_90, PTX for 80 and later" in report["message"]


def test_without_the_assembler_a_build_gets_ptx_and_the_remedy(probe, monkeypatch):
    monkeypatch.setattr(probe_cuda, "find_assembler", lambda: None)
    setup, report = probe("75;90")
    assert (setup.assembler, setup.cubins, setup.ptxs) == ("", [], [75, 80])
    assert (report["works"], report["level"]) == (True, "STATUS")
    assert re.search("driver 520 or later.*add nvidia-cuda-nvcc", report["message"])


def test_none_is_no_cause_for_a_warning(probe):
    setup, report = probe("none")
    assert "'none'" in setup.why_not
    assert (report["works"], report["level"]) == (False, "STATUS")


def test_a_gpu_that_is_too_old_is_explained(probe, monkeypatch):
    monkeypatch.setattr(probe_cuda, "installed_gpus", lambda: {35})
    setup, report = probe()
    assert "GPU was too old" in setup.why_not
    assert (report["works"], report["level"]) == (False, "WARNING")
