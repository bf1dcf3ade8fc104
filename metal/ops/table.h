// The elementwise ops, for both the shaders and the host. Python's functions are made from these
// rows too. An op is one row here, and one function of its name in `namespace op` (functions.h).
#pragma once

#include "../shapes.h"
#include "type_codes.h"

// clang-format off

/// X(name, arity, type rule, kernels, NumPy's other names, doc, an example's "operands -> printed result")
#define MK_OPS(X) \
  X(add,                 2, kAnyType,  kByWidth, "",            "`a + b`.", "[1, 2], 10 -> [11 12]") \
  X(subtract,            2, kNoBool,   kByWidth, "",            "`a - b`.", "[5, 7], 2 -> [3 5]") \
  X(multiply,            2, kAnyType,  kByWidth, "",            "`a * b`.", "[2, 3], 4 -> [ 8 12]") \
  X(divide,              2, kQuotient, kByWidth, "true_divide", "`a / b`. Integers give float32.", "[1, 3], 2 -> [0.5 1.5]") \
  X(floor_divide,        2, kNumber,   kFamily,  "",            "`a // b`. An integer over 0 gives 0.", "[7, -7], 2 -> [ 3 -4]") \
  X(remainder,           2, kNumber,   kFamily,  "mod",         "`a % b`, with the sign of `b`. An integer over 0 gives 0.", "[7, -7], 3 -> [1 2]") \
  X(pow,                 2, kPower,    kFamily,  "power",       "`a ** b`. An integer to an array of negative powers is truncated.", "[4, 5], 2 -> [16 25]") \
  X(negative,            1, kNoBool,   kByWidth, "",            "`-x`. Unsigned integers wrap around.", "[1, -2] -> [-1  2]") \
  X(positive,            1, kAnyType,  kCopy,    "",            "`+x`, which is a copy.", "[1, -2] -> [ 1 -2]") \
  X(abs,                 1, kAnyType,  kFamily,  "absolute",    "`|x|`. The least signed integer stays as it is.", "[1, -2] -> [1 2]") \
  X(sign,                1, kNoBool,   kFamily,  "",            "-1, 0 or 1, or NaN for NaN.", "[-5, 0, 5] -> [-1  0  1]") \
  X(square,              1, kNumber,   kFamily,  "",            "`x * x`.", "[2, -3] -> [4 9]") \
  X(reciprocal,          1, kNumber,   kFamily,  "",            "`1 / x`, truncated for integers.", "4.0 -> 0.25") \
  X(real,                1, kAnyType,  kCopy,    "",            "The real part, which is a copy of `x`.", "1.5 -> 1.5") \
  X(imag,                1, kAnyType,  kFamily,  "",            "The imaginary part, which is 0.", "1.5 -> 0.0") \
  X(conj,                1, kNumber,   kCopy,    "conjugate",   "The complex conjugate, which is a copy of `x`.", "1.5 -> 1.5") \
  X(ceil,                1, kAnyType,  kFamily,  "",            "The least whole number that is not below `x`.", "-1.5 -> -1.0") \
  X(floor,               1, kAnyType,  kFamily,  "",            "The greatest whole number that is not above `x`.", "-1.5 -> -2.0") \
  X(trunc,               1, kAnyType,  kFamily,  "",            "`x` without its fraction.", "-1.5 -> -1.0") \
  X(round,               1, kRounding, kFamily,  "around",      "The nearest whole number, with ties going to the even one.", "[1.5, 2.5] -> [2. 2.]") \
  X(relu,                1, kAnyType,  kByType,  "",            "`x` where it is positive or NaN, and 0 elsewhere.", "[-1, 2] -> [0 2]") \
  X(maximum,             2, kAnyType,  kByType,  "",            "The larger of each pair, or NaN if either is.", "[1, 5], 3 -> [3 5]") \
  X(minimum,             2, kAnyType,  kByType,  "",            "The smaller of each pair, or NaN if either is.", "[1, 5], 3 -> [1 3]") \
  X(clip,                3, kBounds,   kFamily,  "",            "`minimum(maximum(x, min), max)`. A bound may be None.", "[1, 5, 9], 2, 6 -> [2 5 6]") \
  X(where,               3, kChoice,   kFamily,  "",            "`a` where `condition` is true, and `b` elsewhere.", "[True, False], 1, 2 -> [1 2]") \
  X(equal,               2, kCompare,  kEqual,   "",            "`a == b`.", "1, 1.0 -> True") \
  X(not_equal,           2, kCompare,  kLess | kGreater | kUnordered, "", "`a != b`.", "np.nan, np.nan -> True") \
  X(less,                2, kCompare,  kLess,    "",            "`a < b`.", "1, 2 -> True") \
  X(less_equal,          2, kCompare,  kLess | kEqual, "",      "`a <= b`.", "2, 2 -> True") \
  X(greater,             2, kCompare,  kGreater, "",            "`a > b`.", "1, 2 -> False") \
  X(greater_equal,       2, kCompare,  kGreater | kEqual, "",   "`a >= b`.", "2, 2 -> True") \
  X(logical_and,         2, kLogical,  kFamily,  "",            "Whether neither is zero.", "3, 0 -> False") \
  X(logical_or,          2, kLogical,  kFamily,  "",            "Whether either is not zero.", "3, 0 -> True") \
  X(logical_xor,         2, kLogical,  kFamily,  "",            "Whether exactly one is zero.", "3, 5 -> False") \
  X(logical_not,         1, kLogical,  kFamily,  "",            "Whether `x` is zero.", "0 -> True") \
  X(bitwise_and,         2, kBits,     kFamily,  "",            "`a & b`.", "12, 10 -> 8") \
  X(bitwise_or,          2, kBits,     kFamily,  "",            "`a | b`.", "12, 10 -> 14") \
  X(bitwise_xor,         2, kBits,     kFamily,  "",            "`a ^ b`.", "12, 10 -> 6") \
  X(bitwise_invert,      1, kBits,     kFamily,  "invert bitwise_not", "`~x`.", "5 -> -6") \
  X(bitwise_left_shift,  2, kShift,    kFamily,  "left_shift",  "`a << b`. A negative count shifts every bit out.", "3, 2 -> 12") \
  X(bitwise_right_shift, 2, kShift,    kFamily,  "right_shift", "`a >> b`. A negative count shifts every bit out.", "-12, 2 -> -3") \
  X(isfinite,            1, kTest,     kFamily,  "",            "Whether `x` is neither infinite nor NaN.", "np.inf -> False") \
  X(isinf,               1, kTest,     kFamily,  "",            "Whether `x` is infinite.", "-np.inf -> True") \
  X(isnan,               1, kTest,     kFamily,  "",            "Whether `x` is NaN.", "np.nan -> True") \
  X(signbit,             1, kTest,     kFamily,  "",            "Whether `x` has a minus sign, as -0.0 does.", "-0.0 -> True") \
  X(copysign,            2, kFloat,    kFamily,  "",            "The size of `a` with the sign of `b`.", "2.0, -1.0 -> -2.0") \
  X(nextafter,           2, kFloat,    kFamily,  "",            "The float next to `a`, on the side of `b`.", "1.0, 2.0 -> 1.0000001") \
  X(sqrt,                1, kFloat,    kFamily,  "",            "The square root.", "2.0 -> 1.4142...") \
  X(hypot,               2, kFloat,    kFamily,  "",            "`sqrt(a * a + b * b)`, with no overflow or underflow on the way.", "1.0, 2.0 -> 2.2360...") \
  X(exp,                 1, kFloat,    kFamily,  "",            "e to the power `x`.", "1.0 -> 2.7182...") \
  X(expm1,               1, kFloat,    kFamily,  "",            "`exp(x) - 1`, accurate near 0.", "0.01 -> 0.010050...") \
  X(log,                 1, kFloat,    kFamily,  "",            "The natural logarithm.", "10.0 -> 2.3025...") \
  X(log1p,               1, kFloat,    kFamily,  "",            "`log(1 + x)`, accurate near 0.", "0.01 -> 0.009950...") \
  X(log2,                1, kFloat,    kFamily,  "",            "The logarithm to base 2.", "10.0 -> 3.3219...") \
  X(log10,               1, kFloat,    kFamily,  "",            "The logarithm to base 10.", "2.0 -> 0.3010...") \
  X(logaddexp,           2, kFloat,    kFamily,  "",            "`log(exp(a) + exp(b))`, with no overflow on the way.", "100.0, 100.0 -> 100.693...") \
  X(sigmoid,             1, kFloat,    kFamily,  "",            "`1 / (1 + exp(-x))`.", "1.0 -> 0.7310...") \
  X(erf,                 1, kFloat,    kFamily,  "",            "The error function.", "0.5 -> 0.520...") \
  X(sin,                 1, kFloat,    kFamily,  "",            "The sine of an angle in radians.", "1.0 -> 0.8414...") \
  X(cos,                 1, kFloat,    kFamily,  "",            "The cosine of an angle in radians.", "1.0 -> 0.540...") \
  X(tan,                 1, kFloat,    kFamily,  "",            "The tangent of an angle in radians.", "1.0 -> 1.557...") \
  X(asin,                1, kFloat,    kFamily,  "arcsin",      "The inverse sine, in radians.", "0.5 -> 0.523...") \
  X(acos,                1, kFloat,    kFamily,  "arccos",      "The inverse cosine, in radians.", "0.5 -> 1.047...") \
  X(atan,                1, kFloat,    kFamily,  "arctan",      "The inverse tangent, in radians.", "1.0 -> 0.785...") \
  X(atan2,               2, kFloat,    kFamily,  "arctan2",     "The angle of the point at x = `b` and y = `a`, in radians.", "1.0, -1.0 -> 2.356...") \
  X(sinh,                1, kFloat,    kFamily,  "",            "The hyperbolic sine.", "1.0 -> 1.175...") \
  X(cosh,                1, kFloat,    kFamily,  "",            "The hyperbolic cosine.", "1.0 -> 1.5430...") \
  X(tanh,                1, kFloat,    kFamily,  "",            "The hyperbolic tangent.", "1.0 -> 0.761...") \
  X(asinh,               1, kFloat,    kFamily,  "arcsinh",     "The inverse hyperbolic sine.", "1.0 -> 0.8813...") \
  X(acosh,               1, kFloat,    kFamily,  "arccosh",     "The inverse hyperbolic cosine.", "2.0 -> 1.3169...") \
  X(atanh,               1, kFloat,    kFamily,  "arctanh",     "The inverse hyperbolic tangent.", "0.5 -> 0.549...")

/// Rows like those, for functions that only stand in for an op.
#define MK_STAND_INS(X) \
  X(pow_small,           2, kNumber,   kFamily,  "", "", "") \
  X(nextafter_float16,   2, kFloat,    kFamily,  "", "", "") \
  X(nextafter_bfloat16,  2, kFloat,    kFamily,  "", "", "")

/// X(op, set of types, function): where widening and cutting would be wrong, or another is quicker.
#define MK_SUBSTITUTES(X) \
  X(bitwise_invert, only(kTypeBool),     logical_not) \
  X(nextafter,      only(kTypeFloat16),  nextafter_float16) \
  X(nextafter,      only(kTypeBfloat16), nextafter_bfloat16) \
  X(add,            only(kTypeBool),     maximum) \
  X(multiply,       only(kTypeBool),     minimum) \
  X(bitwise_and,    only(kTypeBool),     minimum) \
  X(logical_and,    only(kTypeBool),     minimum) \
  X(bitwise_or,     only(kTypeBool),     maximum) \
  X(logical_or,     only(kTypeBool),     maximum) \
  X(bitwise_xor,    only(kTypeBool),     not_equal) \
  X(logical_xor,    only(kTypeBool),     not_equal) \
  X(relu,           kNeverNegative,      real)

// clang-format on

#define MK_FUNCTIONS(X) MK_OPS(X) MK_STAND_INS(X)

namespace mk {

/// An op's operands are converted to their common type, and the result has it too, except thus.
enum Rule : uint32_t {
  kAnyType,
  kNoBool,    ///< Bool is refused.
  kNumber,    ///< Bool becomes int8.
  kPower,     ///< The same, and an integer to the power of a negative number is refused.
  kRounding,  ///< Bool becomes float16.
  kFloat,     ///< Each integer becomes the narrowest float that holds it, or else float32.
  kQuotient,  ///< Integers become float32.
  kBits,      ///< Floats are refused.
  kShift,     ///< The same, and bool becomes int8.
  kCompare,   ///< Gives bool. Where the common type would round, each keeps its own kind.
  kTest,      ///< Gives bool, from a float.
  kLogical,   ///< Gives bool. A number counts as its truth.
  kChoice,    ///< The first operand becomes bool, and has no say in the common type.
  kBounds,    ///< A bound that is None, or a Python integer that binds nothing, is the type's end.
};

constexpr bool reaches_floats(Rule rule) { return rule != kBits && rule != kShift; }
constexpr bool reaches_integers(Rule rule) {
  return rule != kFloat && rule != kQuotient && rule != kTest;
}

/// The kernels that an op has beside its family's, for operands of one type and one layout.
/// A comparison gives instead the Outcomes that make it true, for the kernels that all six share.
enum Kernels : uint32_t {
  kFamily = 0,    ///< No others.
  kByWidth = 16,  ///< Its own, where a signed integer uses the unsigned one's.
  kByType,        ///< Its own, for each type.
  kCopy,          ///< Those that copy.
};

/// A row's number, which is how a launch names its function.
enum Function : uint32_t {
#define MK_NUMBER(name, ...) kFunction_##name,
  MK_FUNCTIONS(MK_NUMBER)
#undef MK_NUMBER
};

}  // namespace mk
