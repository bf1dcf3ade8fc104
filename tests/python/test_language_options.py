"""The language version and math mode that a kernel sees, whatever its compiler would choose."""

import metal_kernels as mk
import numpy as np
import pytest

SOURCE = """
kernel void report(device int* out) {
  out[0] = __METAL_VERSION__;
#ifdef __FAST_MATH__
  out[1] = 1;
#endif
}
"""


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, [310, 0]), ({"language_version": "3.0", "fast_math": True}, [300, 1])],
    ids=["default", "chosen"],
)
def test_the_version_is_always_set_and_fast_math_is_off_unless_asked_for(device, options, expected):
    out = np.zeros(2, "int32")
    mk.compile(SOURCE, **options).report(out, threads=1, device=device)
    assert out.tolist() == expected
