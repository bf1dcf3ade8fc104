import pickle
from pathlib import Path

import metal_kernels as mk
import pytest
from support.processes import output_of, run_python


def test_the_cpu_is_always_there_and_last():
    assert [device.kind for device in mk.devices()].index("cpu") == len(mk.devices()) - 1


@pytest.mark.smoke
def test_a_device_describes_itself(device):
    assert device.name in repr(device)
    assert device.max_group_size >= 256
    assert device.max_threadgroup_memory >= 16 * 1024
    assert mk.zeros(1, device=str(device)).device == device
    assert {pickle.loads(pickle.dumps(device))} == {device}


def test_import_opens_no_device():
    assert output_of("print(mk._core.opened_devices())") == "[]"


def test_import_loads_nothing_slow():
    script = (
        "import sys, numpy; before = set(sys.modules); import metal_kernels;"
        "print(*set(sys.modules) - before)"
    )
    loaded = set(run_python("-c", script).stdout.split())
    assert "metal_kernels" in loaded
    assert not loaded & {"pathlib", "subprocess", "dataclasses", "metal_kernels._toolchain"}


def test_using_the_cpu_opens_no_gpu():
    assert output_of("mk.relu([1], device='cpu'); print(*mk._core.opened_devices())") == "cpu"


def test_the_default_is_the_first_device_unless_the_environment_names_one(device):
    script = "print(mk.default_device(), mk.zeros(1).device)"
    assert output_of(script, METAL_KERNELS_DEVICE=str(device)) == f"{device} {device}"
    assert output_of(script, METAL_KERNELS_DEVICE="").split()[0] == str(mk.devices()[0])


def test_a_bad_default_is_an_error_and_no_fall_back():
    script = """
        try:
            mk.relu([1])
        except mk.DeviceError as error:
            print(error)
    """
    assert "METAL_KERNELS_DEVICE is 'cuda:99'" in output_of(script, METAL_KERNELS_DEVICE="cuda:99")


def test_kernels_are_found_through_a_symlink_from_any_folder(device, tmp_path):
    (tmp_path / "metal_kernels").symlink_to(Path(mk.__file__).parent)
    script = f"""
        import os
        assert mk.__file__.startswith({str(tmp_path)!r})
        os.chdir("/")
        print(mk.relu([-1, 2], device="{device}"))
    """
    assert output_of(script, PYTHONPATH=str(tmp_path)) == "[0 2]"
