import re

from _toolchain.targets.errata import with_integer_truncations, without_shared_wide_products

PTX = """.visible .entry shared()
{
  mov.b64   %rd1, 0;
  @%p1 bra   $L__done;
  mul.wide.s32   %rd1, %r1, 2;
  mul.wide.u32   %rd2, %r1, %r2;
$L__done:
  ret;
}
.visible .entry alone()
{
  mul.wide.s32   %rd1, %r3, 4;
  ret;
}
"""


def test_only_a_product_whose_register_is_also_set_in_its_function_is_split():
    text = without_shared_wide_products(PTX)
    assert re.findall(r"mul\.wide\S+\s+(.*);", text) == ["%rd2, %r1, %r2", "%rd1, %r3, 4"]
    assert "mul.lo.s32 %lo, %r1, 2; mul.hi.s32 %hi, %r1, 2; mov.b64 %rd1, {%lo, %hi};" in text


def test_a_store_of_low_bits_goes_through_an_integer():
    kept = "  st.global.b32 [%rd1], %r1;\n  st.b16 [%rd1+2], %rs1;\n  st.b8 [%rd1], 7;"
    assert with_integer_truncations(kept) == kept
    assert with_integer_truncations("  st.shared.v2.b8 [%rd1], {%r3, %rs4};") == (
        "  { .reg .u32 %whole0; mov.b32 %whole0, %r3; .reg .u16 %whole1; mov.b16 %whole1, %rs4; "
        "st.shared.v2.b8 [%rd1], {%whole0, %whole1}; }"
    )
