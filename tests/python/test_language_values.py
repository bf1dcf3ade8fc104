"""Types, conversions, arithmetic and layouts follow Metal's rules."""

import metal_kernels as mk
import numpy as np
import pytest
from support.cases import Case, Cases, N, each_lane, run_alone

ODD = N % 2 == 1
H = np.float16

WIDTHS = "int width(half) { return 2; } int width(float) { return 4; }"
HALVES = Cases(
    go_to_a_constructor_for_floats=Case(
        "half h = n; Made a(h), b = h; out[i] = a.v + b.v + Made(h).v + Made(n).v;",
        3 * N - 1,
        "struct Made { int v; Made(float x) : v(x) {} Made(int) : v(-1) {} };",
    ),
    go_to_a_prototype_for_floats=Case(
        "out[i] = early(n) + later(half(n));",
        2 * N,
        "int later(float); int later(int); int early(half h) { return later(h); }"
        "int later(float x) { return x; } int later(int) { return -1; }",
    ),
    go_to_operators_and_methods_for_floats=Case(
        "half h = n; Ops a; out[i] = a(h) + (a + h) + (a - h) + a.method(h);",
        4 * N,
        "struct Ops { int operator()(float x) const { return x; } int operator()(int) const;"
        " friend int operator-(Ops, float x) { return x; } friend int operator-(Ops, int);"
        " int method(float); int method(int); }; int Ops::method(float x) { return x; }"
        "int operator+(Ops, float x) { return x; } int operator+(Ops, int);",
    ),
    go_to_a_template_for_floats=Case(
        "out[i] = scaled<3>(half(n));",
        3 * N + 2,
        "template <int K> int scaled(thread const float& x, float y = 2) { return K * x + y; }"
        "template <int K> int scaled(thread const int&, int = 2) { return -1; }",
    ),
    a_conditional_is_assigned_to=Case(
        "half p = 3, q = 4; (n < 9 ? p : q) = 7.0h; out[i] = 10 * p + q;", np.where(N < 9, 74, 37)
    ),
    a_conditional_is_added_to=Case(
        "half p = 3, q = 4; (n % 2 ? p : q) += 2; out[i] = 10 * p + q;", np.where(ODD, 54, 36)
    ),
    a_conditional_has_an_address=Case(
        "half p = 3, q = 4; thread half* r = &(n % 2 ? p : q); *r = 0; out[i] = 10 * p + q;",
        np.where(ODD, 4, 30),
    ),
    a_conditional_is_returned_by_reference=Case(
        "half p = n, q = 9; thread const half& r = least(p, q); p += 64; out[i] = r;",
        np.where(N < 9, N + 64, 9),
        "template <class T> thread const T& least(thread const T& p, thread const T& q) {"
        " return p < q ? p : q; }",
    ),
    a_conditional_with_a_float_is_a_float=Case(
        "half h = 1; out[i] = n % 2 ? h : 4097.0f;", np.where(ODD, 1, 4097)
    ),
    a_conditional_with_an_int_is_a_half=Case(
        "half h = 1; int big = 4097 + n / 32; out[i] = n % 2 ? h : big;", np.where(ODD, 1, 4096)
    ),
    a_conditional_of_bfloat_and_zero=Case(
        "bfloat b = bfloat(n); bfloat r = n % 2 ? b : 0; out[i] = float(r);", N * ODD
    ),
    a_conditional_of_zero_and_bfloat=Case(
        "bfloat b = bfloat(n); out[i] = float(n % 2 ? 0 : b) + 100 * sizeof(n ? 0 : b);",
        N * ~ODD + 200,
    ),
    a_conditional_of_bfloat_and_float=Case(
        "bfloat b = bfloat(n); out[i] = n % 2 ? b : 257.0f;", np.where(ODD, N, 257)
    ),
    a_conditional_of_bfloats_is_assigned_to=Case(
        "bfloat p = 3.0bf, q = 4.0bf; (n % 2 ? p : q) = 7.0bf; out[i] = 10 * float(p) + float(q);",
        np.where(ODD, 74, 37),
    ),
    int_plus_equals_half=Case("int v = n; v += 2.5h; out[i] = v;", N + 2),
    int_plus_equals_half_rounds_as_a_half=Case(
        "int v = 2048 + n; v += 1.0h; out[i] = v;", (2048 + N).astype(H) + H(1)
    ),
    int_times_equals_half=Case("int v = n; half h = 0.5h; v *= h; out[i] = v;", N // 2),
    device_int_minus_equals_half=Case("spare[i] -= half(n) / 4; out[i] = spare[i];", -(N // 4)),
    half_plus_equals_float_rounds_once=Case("half h = 1; h += 2049.0f; out[i] = h;", 2050),
    each_operation_rounds=Case(
        "half big = 2048 + in[0], small = in[1]; out[i] = big + small + small;", 2048
    ),
    overloads_see_the_type=Case(
        "half h = n; out[i] = 1000 * width(h * 2) + 100 * width(h * 2.0) + 10 * width(-h)"
        " + width(n ? h : 1);",
        2422,
        WIDTHS,
    ),
)

VECTORS = Cases(
    assigned_in_parentheses=Case("int4 v = 1; (v.zw) = int2(n, 5); out[i] = v.z * v.w;", 5 * N),
    added_to_in_parentheses=Case("int3 v = n; ((v).zx) += int2(1, 2); out[i] = v.x;", N + 2),
    incremented=Case("uint3 v = n; ++v.zx; out[i] = v.x + v.y + v.z;", 3 * N + 2),
    decremented_after_use=Case(
        "int4 v = n; int2 old = v.wy--; out[i] = 100 * old.x + v.w;", 101 * N - 1
    ),
    a_lane_of_a_swizzle=Case("int4 v = n; v.xy.x = 1; out[i] = 100 * v.x + v.y;", 100 + N),
    a_lane_of_a_reversed_swizzle=Case("half4 v = 0; v.wz.x = n; out[i] = v.w - v.x;", N),
    a_swizzle_of_a_swizzle=Case(
        "int4 v = 0; v.wzy.zx = int2(n, 3); out[i] = 10 * v.y + v.w;", 10 * N + 3
    ),
    a_subscript_of_a_swizzle=Case("int4 v = 0; v.yzw[1] = n; out[i] = v.z - v.y;", N),
    swapped_in_place=Case("int2 v = int2(n, 1); v.yx = v; out[i] = 100 * v.x + v.y;", 100 + N),
    assigned_in_a_chain=Case(
        "int4 a = 0, b = 0; a.xy = b.wz = int2(n, 2); out[i] = a.x * a.y + b.w;", 3 * N
    ),
    in_device_memory=Case(
        "device int4* p = (device int4*)spare + i; p->wy = int2(n, 7); p->gr += 1;"
        "out[i] = 100 * p->w + 10 * p->y + p->x;",
        100 * N + 81,
    ),
    evaluated_once=Case(
        "int2 v[2] = {int2(0), int2(0)}; int k = 0; v[k++].yx += int2(n, 1);"
        "out[i] = 100 * k + v[0].y;",
        100 + N,
    ),
    deduced_as_a_vector=Case(
        "float4 v = n; auto copy = v.xy; v.x = -1; out[i] = copy.x + 100 * sizeof(copy);", N + 800
    ),
    vector_times_equals_matrix=Case(
        "float3 v = float3(n, 1, 2); v *= float3x3(float3(1, 0, 0), float3(2, 5, 7), float3(0));"
        "out[i] = v.y;",
        2 * N + 19,
    ),
    swizzle_times_equals_matrix=Case(
        "half4 v = half4(0, 0, n, 1); v.zw *= half2x2(half2(0, 1), half2(3, 0));"
        "out[i] = 10 * v.w + v.z;",
        30 * N + 1,
    ),
    matrix_times_equals_matrix=Case(
        "float2x2 m = float2x2(float2(n, 1), float2(2, 3));"
        "m *= float2x2(float2(0, 1), float2(2, 0)); out[i] = 100 * m[0][0] + m[1][0];",
        200 + 2 * N,
    ),
    matrix_of_bfloats=Case(
        "matrix<bfloat, 2, 3> m; m[1] = bfloat3(bfloat(n)); out[i] = float(m[1].z) + sizeof(m);",
        N + 16,
    ),
    matrix_of_halves_by_template=Case(
        "matrix<half, 3, 2> m = half3x2(half2(1), half2(n), half2(3)); out[i] = m[1][1];", N
    ),
    ext_vector_type_has_a_vectors_size=Case(
        "out[i] = 100 * sizeof(Triple) + alignof(Triple);",
        808,
        "typedef short Triple __attribute__((ext_vector_type(3)));",
    ),
    ext_vector_type_has_swizzles=Case(
        "Four v = n; v.yx = v.zw * 2; out[i] = v.x + v.w;",
        3 * N,
        "using Four = int __attribute__((ext_vector_type(4)));",
    ),
)

NEXT = """
int next(thread int& count) { return ++count; }
int join(int a, int b, int c) { return 100 * a + 10 * b + c; }
struct Joined { int v; Joined(int a, int b) thread : v(10 * a + b) {} };
"""
BITS = "struct Flags { uint low : 3; int wide : 9; uint whole : 32; ushort tiny : 2; };"
INTEGERS = Cases(
    # C++ leaves the order open, but clang fixes it, and random-number code relies on that.
    a_vectors_arguments_run_in_order=Case(
        "int k = 0; int4 v = int4(next(k), next(k), int2(next(k), next(k)));"
        "out[i] = 10 * join(v.x, v.y, v.z) + v.w;",
        1234,
        NEXT,
    ),
    a_functions_arguments_run_in_order=Case(
        "int k = 0; out[i] = join(next(k), next(k), next(k));", 123, NEXT
    ),
    a_constructors_arguments_run_in_order=Case(
        "int k = 0; out[i] = Joined(next(k), next(k)).v;", 12, NEXT
    ),
    a_vector_operators_operands_run_in_order=Case(
        "int k = 0; out[i] = (int2(next(k)) - int2(next(k))).x + 10;", 9, NEXT
    ),
    a_narrow_field_divides_as_int=Case(
        "Flags f = {7}; out[i] = f.low / (-1 - n);", -(7 // (1 + N)), BITS
    ),
    a_narrow_field_is_divided_by_as_int=Case(
        "Flags f = {2}; out[i] = -n / f.low;", -(N // 2), BITS
    ),
    a_narrow_field_compares_as_int=Case("Flags f = {1}; out[i] = f.low > -n;", 1, BITS),
    a_narrow_field_shifts_as_int=Case("Flags f = {1}; out[i] = (f.low - 9) >> in[1];", -4, BITS),
    a_whole_field_stays_unsigned=Case(
        "Flags f = {}; f.whole = n; out[i] = f.whole - 32;", 2**32 + N - 32, BITS
    ),
    a_field_wraps=Case("Flags f = {}; f.low = n; f.low += 3; out[i] = f.low;", (N + 3) % 8, BITS),
    a_field_is_divided_in_place=Case(
        "Flags f = {}; f.wide = -n; f.tiny = 3; f.wide /= f.tiny; out[i] = f.wide;", -(N // 3), BITS
    ),
    a_literal_count_wraps=Case("out[i] = uint(n) << 33;", 2 * N),
    a_count_of_the_width_is_none=Case("out[i] = n >> 32;", N),
    literals_on_both_sides=Case("out[i] = (1u << 36) + (256 >> 66);", 80),
    a_long_wraps_at_64=Case("out[i] = (ulong(n) << 97) + (long(n) >> 65);", (N << 33) + N // 2),
    a_short_wraps_as_an_int=Case(
        "ushort s = n; out[i] = (s << 17) + (s << 34);", (N << 17) + 4 * N
    ),
    a_vector_wraps_at_its_lanes_width=Case(
        "ushort2 v = ushort2(n) << ushort2(17, 34); out[i] = 1000 * v.x + v.y;", 2004 * N
    ),
    a_count_wraps_in_place=Case("uint v = n; v <<= 35; v >>= 33; out[i] = v;", 4 * N),
    a_named_count_wraps=Case("const int count = 34; out[i] = uint(n) << count;", 4 * N),
    a_template_count_wraps=Case(
        "out[i] = shifted<40>(n);",
        256 * N,
        "template <int Count> uint shifted(uint v) { return v << Count; }",
    ),
    a_loop_count_wraps=Case(
        "uint v = 0; for (int k = 30; k < 34; ++k) v |= 1u << k; out[i] = v;", 0xC0000003
    ),
    a_floats_low_bits_are_stored_as_they_are=Case(
        "const float x = n + 8388608.0f; const half h = half(n) + 1024.0h;"
        "device uchar* bytes = (device uchar*)(out + i); out[i] = 0;"
        "bytes[0] = as_type<uint>(x); ((device ushort*)bytes)[1] = as_type<uint>(x + 1);"
        "bytes[5] = as_type<ushort>(h);",
        N + ((N + 1) << 16) + (N << 40),
    ),
    nan_becomes_zero_however_it_is_converted=Case(
        "float nan = as_type<float>(0x7fc00000 + n); int assigned = nan;"
        "out[i] = 5l + assigned + converted<int>(nan) + converted<long>(nan);",
        5,
        "template <typename T> T converted(float v) { return T(v); }",
    ),
)

PACKED = "struct __attribute__((packed))"
LAYOUTS = Cases(
    derived_after_a_padded_base=Case(
        "out[i] = sizeof(Tagged);",
        24,
        "struct Keyed { long key; char flag; }; struct Tagged : Keyed { char tag; };",
    ),
    derived_after_a_base_with_a_vector=Case(
        "device Lit* p = (device Lit*)spare; out[i] = (device char*)&p->glow - (device char*)p;",
        32,
        "struct Point { float3 at; float size; }; struct Lit : Point { float glow; };",
    ),
    derived_after_a_base_with_a_half=Case(
        "out[i] = sizeof(Third);",
        16,
        "struct First { float a; half b; }; struct Second : First { half c; };"
        "struct Third : Second { int d; };",
    ),
    derived_from_an_empty_base=Case(
        "out[i] = sizeof(Filled);", 6, "struct Empty {}; struct Filled : Empty { half v[3]; };"
    ),
    derived_in_a_buffer=Case(
        "out[i] = ((constant Extended*)fixed)[n % 5].extra;",
        N % 5 * 6 + 4,
        "struct Core { int2 a; int b; }; struct Extended : Core { int extra; };",
    ),
    packed_with_halves=Case(
        "out[i] = 10 * sizeof(Tight) + alignof(Tight);",
        91,
        f"{PACKED} Tight {{ half a; uchar b; bfloat c; int d; }};",
    ),
    packed_with_vectors=Case(
        "out[i] = sizeof(Dense);", 25, f"{PACKED} Dense {{ char a; float4 b; half3 c; }};"
    ),
    packed_in_a_buffer=Case(
        "device Odd* p = (device Odd*)spare; p[i].v = 1.5h;"
        "out[i] = ((device uchar*)spare)[3 * i + 2];",
        0x3E,
        f"{PACKED} Odd {{ char a; half v; }};",
    ),
    packed_by_pragma=Case(
        "out[i] = sizeof(Pushed);",
        12,
        "#pragma pack(push, 2)\nstruct Pushed { char a; float2 b; half c; };\n#pragma pack(pop)",
    ),
    packed_vectors=Case(
        "out[i] = 10 * sizeof(Vertex) + alignof(Vertex);",
        204,
        "struct Vertex { packed_float3 at; packed_half3 normal; uchar2 uv; };",
    ),
    aligned_members=Case(
        "out[i] = sizeof(Spaced);", 32, "struct Spaced { char a; alignas(16) half b; };"
    ),
    unions_of_halves_and_vectors=Case(
        "Either e; e.bits = 0x40003c00; out[i] = 100 * sizeof(e) + 10 * e.pair.x + e.pair.y;",
        412,
        "union Either { uint bits; half2 pair; half one; };",
    ),
)


@HALVES.each
def test_halves(name, device):
    HALVES.check(name, device)


@VECTORS.each
def test_vectors(name, device):
    VECTORS.check(name, device)


@INTEGERS.each
def test_integers(name, device):
    INTEGERS.check(name, device)


@LAYOUTS.each
def test_layouts(name, device):
    LAYOUTS.check(name, device)


# 4097 * 4097 is 16785409, which a float rounds to 16785408. Only a fused operation leaves the 1.
OFF = "\n#pragma METAL fp contract(off)\n"
FACTORS = "float a = 4096 + in[1], c = 16785408 + in[0];"
CONTRACTION = {
    "in_the_file": Case(f"{FACTORS} out[i] = a * a - c;", 0, OFF),
    "in_a_block": Case(f"{FACTORS} {{ {OFF} out[i] = a * a - c; }}", 0),
    "across_statements": Case(f"{FACTORS} float square = a * a; out[i] = square - c;", 0, OFF),
    "of_vectors": Case(f"{FACTORS} out[i] = (float2(a) * float2(a) - float2(c)).y;", 0, OFF),
    "in_a_template": Case(
        f"{FACTORS} out[i] = residue(a, c);",
        0,
        OFF + "template <typename T> T residue(T a, T c) { return a * a - c; }",
    ),
    "but_not_of_fma": Case(f"{FACTORS} out[i] = fma(a, a, -c);", 1, OFF),
}


@pytest.mark.parametrize("case", CONTRACTION.values(), ids=CONTRACTION)
def test_contraction_can_be_switched_off(case, device):
    assert run_alone(case, device) == each_lane(case.expected)


MIXED = {
    "select_short_int": Case("out[i] = select(short(1), 70000, n > 3);", np.where(N > 3, 70000, 1)),
    "select_int_long": Case("out[i] = select(1, 1l << 40, n > 3);", np.where(N > 3, 2**40, 1)),
    "select_long_int": Case("out[i] = select(1l << 40, 1, n > 3);", np.where(N > 3, 1, 2**40)),
    "select_half_float": Case("out[i] = select(1.0h, 4097.0f, n > 3);", np.where(N > 3, 4097, 1)),
    "select_int_float": Case("out[i] = 2 * select(1, 2.5f, n > 3);", np.where(N > 3, 5, 2)),
    "mulhi_uint_ulong": Case("out[i] = mulhi(uint(n), 1ul << 63);", N // 2),
    "mulhi_ulong_uint": Case("out[i] = mulhi(1ul << 63, uint(n));", N // 2),
    "mulhi_ushort_uint": Case("out[i] = mulhi(ushort(n), 1u << 31);", N // 2),
}


@pytest.mark.parametrize("case", MIXED.values(), ids=MIXED)
def test_mixed_arguments_are_refused_or_widened_but_never_narrowed(case, device):
    try:
        outcome = run_alone(case, device)
    except mk.CompileError as error:
        outcome = "refused" if "select" in str(error) or "mulhi" in str(error) else error
    assert outcome in ("refused", each_lane(case.expected))


# x86-64 passes each of these in one or two registers.
PAIRS = [
    (first, second)
    for first in ("uchar", "short", "int", "half", "float", "half2", "half3")
    for second in ("half2", "half3", "half4", "float2", "short", "packed_float3")
]


def pair_case(first, second):
    pair = f"Pair_{first}_{second}"
    lanes = [".y" if name[-1].isdigit() else "" for name in (first, second)]
    return Case(
        f"{pair} p = next({pair}{{{first}(n), {second}(2 * n)}});"
        f"out[i] = 100 * int(p.a{lanes[0]}) + int(p.b{lanes[1]});",
        102 * N + 103,
        f"struct {pair} {{ {first} a; {second} b; }};"
        f"{pair} next({pair} p) {{ p.a += 1; p.b += 3; return p; }}",
    )


PASSED = Cases(**{f"{first}_{second}": pair_case(first, second) for first, second in PAIRS})

IN_TEMPLATES = Cases(
    times_a_number=Case(
        "out[i] = scaled(int3(1, n, 2)).x;",
        6 * N,
        "template <typename V> int2 scaled(V v) { return v.yx * 2 + (v.yz | 0) * v.x + 3 * v.yx; }",
    ),
    beside_the_files_own_operators=Case(
        "out[i] = mixed(int3(1, n, 2));",
        2 * N + 1,
        "struct Own {}; Own operator+(Own, Own); Own operator-(Own); Own operator>>(Own, Own);"
        "template <typename V> int mixed(V v) {"
        " v.zx = (v.yx) + v.yz.xx; v.xz += -v.xx >> 9; v.xz = v.xz + 2; return v.z; }",
    ),
)
BIT_FIELD_SHIFT = Case(
    "Bits s = {uint(n) << 4}; out[i] = -700 / ((s.field >> 36) + 1);",
    -(700 // (N + 1)),
    "struct Bits { uint field : 19; };",
)


@PASSED.each
def test_small_structs_are_passed_and_returned_whole(name, device):
    PASSED.check(name, device)


@IN_TEMPLATES.each
def test_swizzles_are_operands_in_templates(name, device):
    IN_TEMPLATES.check(name, device)


def test_a_bit_field_is_promoted_before_a_shift_whose_count_wraps(device):
    assert run_alone(BIT_FIELD_SHIFT, device) == each_lane(BIT_FIELD_SHIFT.expected)


@pytest.mark.parametrize(("source", "dtype"), [("float", "float32"), ("half", "float16")])
def test_on_the_cpu_a_float_saturates_as_an_integer(source, dtype):
    sizes = {"char": 1, "short": 2, "int": 4, "long": 8}
    types = {sign + name: f"{sign or 'i'}{n}" for name, n in sizes.items() for sign in ("", "u")}
    lib = mk.compile(
        "".join(
            f"kernel void to_{name}(device const {source}* x, device {name}* out,"
            f" uint i [[thread_position_in_grid]]) {{ out[i] = {name}(x[i]); }}"
            for name in types
        )
    )
    with np.errstate(over="ignore"):
        ends = (2.0 ** np.array([0, 7, 8, 15, 16, 31, 32, 63, 64])).astype(dtype)
    x = np.concatenate([ends, np.nextafter(ends, 0), ends + 1, ends - 1, [np.inf, np.nan]])
    x = np.concatenate([x, -x]).astype(dtype)
    for name, result in types.items():
        out, limits = np.ones(len(x), result), np.iinfo(result)
        lib[f"to_{name}"](x, out, device="cpu")
        bounded = (0 if np.isnan(v) else min(max(v, limits.min), limits.max) for v in x.tolist())
        assert out.tolist() == list(map(int, bounded)), name
