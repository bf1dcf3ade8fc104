#include "ops/dtype.h"

#include <algorithm>
#include <array>

namespace mk {
namespace {

struct Traits {
  std::string_view name;
  Kind kind;
  size_t size;
};

constexpr std::array<Traits, kDTypeCount> kTraits = {{
    {"bool", Kind::boolean, 1},
    {"uint8", Kind::unsigned_integer, 1},
    {"uint16", Kind::unsigned_integer, 2},
    {"uint32", Kind::unsigned_integer, 4},
    {"uint64", Kind::unsigned_integer, 8},
    {"int8", Kind::signed_integer, 1},
    {"int16", Kind::signed_integer, 2},
    {"int32", Kind::signed_integer, 4},
    {"int64", Kind::signed_integer, 8},
    {"float16", Kind::floating, 2},
    {"bfloat16", Kind::floating, 2},
    {"float32", Kind::floating, 4},
}};

const Traits& traits_of(DType dtype) { return kTraits[static_cast<size_t>(dtype)]; }

}  // namespace

std::string_view name_of(DType dtype) { return traits_of(dtype).name; }
size_t size_of(DType dtype) { return traits_of(dtype).size; }
Kind kind_of(DType dtype) { return traits_of(dtype).kind; }

std::optional<DType> find_dtype(Kind kind, size_t size) {
  for (size_t i = 0; i < kTraits.size(); ++i) {
    if (kTraits[i].kind == kind && kTraits[i].size == size) return static_cast<DType>(i);
  }
  return std::nullopt;
}

DType bits_type(DType dtype) {
  return find_dtype(Kind::unsigned_integer, size_of(dtype)).value_or(dtype);
}

DType promote(DType a, DType b) {
  if (kind_of(a) > kind_of(b)) std::swap(a, b);
  if (a == b || a == DType::boolean) return b;
  if (size_of(b) > size_of(a)) return b;
  if (is_float(b)) return DType::float32;
  if (kind_of(a) == kind_of(b)) return a;
  return find_dtype(Kind::signed_integer, 2 * size_of(a)).value_or(DType::float32);
}

}  // namespace mk
