"""What mk.capture refuses on any machine. tests/apple has the captures themselves."""

import metal_kernels as mk
import pytest
from support.processes import output_of


@pytest.mark.parametrize(
    ("name", "error", "remedy"),
    [
        ("trace.txt", ValueError, "use a name.gputrace"),
        ("a\0b.gputrace", ValueError, "use a name.gputrace"),
        ("old.gputrace", FileExistsError, "remove it"),
        ("missing/new.gputrace", FileNotFoundError, "create it"),
    ],
)
def test_a_bad_path_is_refused(tmp_path, name, error, remedy):
    (tmp_path / "old.gputrace").mkdir()
    with pytest.raises(error, match=remedy), mk.capture(tmp_path / name):
        pytest.fail("the block ran")


def test_it_says_what_this_process_lacks(tmp_path, monkeypatch):
    monkeypatch.delenv("MTL_CAPTURE_ENABLED", raising=False)
    script = f"""
        try:
            with mk.capture({str(tmp_path / "new.gputrace")!r}):
                pass
        except mk.DeviceError as error:
            print(error)
    """
    has_metal = mk.devices()[0].kind == "metal"
    assert ("MTL_CAPTURE_ENABLED=1" if has_metal else "only Metal") in output_of(script)
    assert list(tmp_path.iterdir()) == []
