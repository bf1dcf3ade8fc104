// The element types, and NumPy's rules for mixing them, with float32 in place of float64.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace mk {

enum class DType : uint8_t {
  boolean,
  uint8,
  uint16,
  uint32,
  uint64,
  int8,
  int16,
  int32,
  int64,
  float16,
  bfloat16,
  float32,
};
constexpr size_t kDTypeCount = 12;

/// In the order of NumPy's "same_kind" rule, which allows a cast to the same or a later kind.
enum class Kind : uint8_t { boolean, unsigned_integer, signed_integer, floating };

std::string_view name_of(DType dtype);
size_t size_of(DType dtype);
Kind kind_of(DType dtype);
/// Of the two 16-bit floats, this gives float16.
std::optional<DType> find_dtype(Kind kind, size_t size);

inline bool is_float(DType dtype) { return kind_of(dtype) == Kind::floating; }
inline bool is_signed(DType dtype) { return kind_of(dtype) == Kind::signed_integer; }
inline bool is_integer(DType dtype) { return dtype != DType::boolean && !is_float(dtype); }

/// The unsigned integer of the same width.
DType bits_type(DType dtype);
/// The type whose kernel does wrapping arithmetic on `dtype`: itself, unless it is signed.
inline DType wrapping_type(DType dtype) { return is_signed(dtype) ? bits_type(dtype) : dtype; }

DType promote(DType a, DType b);
inline bool can_cast_same_kind(DType from, DType to) { return kind_of(from) <= kind_of(to); }

}  // namespace mk
