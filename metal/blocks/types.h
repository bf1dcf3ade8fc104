// The element types, and how each is widened for arithmetic and narrowed for storage.
#pragma once

#include <metal_stdlib>

#include "../shapes.h"
#include "../tunings.h"

// The kernels themselves are in no namespace, since Metal makes one part of a kernel's name.
using namespace mk;

// Keeps what only a CPU wants out of a GPU's kernel, whose every thread would hold the registers
// and the stack for it.
#ifdef __METAL_KERNELS_ON_CPU__
#define MK_ON_CPU __METAL_KERNELS_ON_CPU__
#else
#define MK_ON_CPU false
#endif

#define MK_UNROLL _Pragma("clang loop unroll(full)")
#define MK_UNROLL_4 _Pragma("clang loop unroll_count(4)")
#define MK_UNROLL_16 _Pragma("clang loop unroll_count(16)")
#define MK_NO_UNROLL _Pragma("clang loop unroll(disable)")
// Left alone, a compiler unrolls each vector loop several times, which loses on short blocks.
#define MK_VECTOR_LOOP _Pragma("clang loop interleave(disable) unroll(disable)")
// Vector gathers and scatters are slower than single loads and stores.
#define MK_SCALAR_LOOP _Pragma("clang loop vectorize(disable) unroll_count(4)")
// For a loop whose steps touch different memory, where the compiler cannot tell.
#define MK_APART _Pragma("clang loop vectorize(assume_safety) unroll(disable)")

/// Makes the kernel template's instance callable as `name`.
#define MK_KERNEL(name, ...) \
  template [[host_name(name)]] [[kernel]] decltype(__VA_ARGS__) __VA_ARGS__;

/// Instantiates a kernel template for each width of element.
#define MK_FOR_WIDTHS(name)                \
  MK_KERNEL(#name "_uint8", name<uchar>)   \
  MK_KERNEL(#name "_uint16", name<ushort>) \
  MK_KERNEL(#name "_uint32", name<uint>)   \
  MK_KERNEL(#name "_uint64", name<ulong>)

// Each calls F(op, Op, type name, type) for a family of types. Ops that wrap around give the same
// bits for signed and unsigned integers, so they need only the unsigned ones.
#define MK_FOR_UNSIGNED(F, op, Op) \
  F(op, Op, "uint8", uchar)        \
  F(op, Op, "uint16", ushort) F(op, Op, "uint32", uint) F(op, Op, "uint64", ulong)
#define MK_FOR_SIGNED(F, op, Op) \
  F(op, Op, "int8", char)        \
  F(op, Op, "int16", short) F(op, Op, "int32", int) F(op, Op, "int64", long)
#define MK_FOR_FLOATS(F, op, Op) \
  F(op, Op, "float16", half) F(op, Op, "bfloat16", Bfloat) F(op, Op, "float32", float)
#define MK_FOR_WRAPPING(F, op, Op) MK_FOR_UNSIGNED(F, op, Op) MK_FOR_FLOATS(F, op, Op)
#define MK_FOR_BOOL(F, op, Op) F(op, Op, "bool", Bool)
#define MK_FOR_ALL(F, op, Op) \
  MK_FOR_BOOL(F, op, Op) MK_FOR_SIGNED(F, op, Op) MK_FOR_WRAPPING(F, op, Op)

/// NumPy reads any non-zero byte as true, which a C++ bool does not promise.
struct Bool {
  uchar byte;
};

/// Metal's own bfloat is missing from some GPUs, and has no arithmetic that a float lacks.
struct Bfloat {
  ushort bits;
};

template <typename T>
struct Element {
  using Value = T;
  static Value widen(T element) { return element; }
  static T narrow(Value value) { return value; }
};

template <>
struct Element<Bool> {
  using Value = uchar;
  static Value widen(Bool element) { return element.byte != 0 ? 1 : 0; }
  static Bool narrow(Value value) { return Bool{value}; }
};

template <>
struct Element<half> {
  using Value = float;
  static Value widen(half element) { return float(element); }
  static half narrow(Value value) { return half(value); }
};

template <>
struct Element<Bfloat> {
  using Value = float;
  static Value widen(Bfloat element) { return as_type<float>(uint(element.bits) << 16); }
  static Bfloat narrow(Value value) {
    const uint bits = as_type<uint>(value);
    const uint nearest_even = bits + 0x7fffu + ((bits >> 16) & 1u);
    // Rounding could carry a NaN's payload away, so keep it quiet instead.
    return Bfloat{ushort((value != value ? bits | 0x400000u : nearest_even) >> 16)};
  }
};

/// The type that arithmetic on a T is done in.
template <typename T>
using Value = typename Element<T>::Value;

/// The same for products. Narrow integers would be promoted to int, whose overflow is undefined.
template <typename T>
using Factor = metal::conditional_t<(sizeof(Value<T>) < 4), uint, Value<T>>;

template <typename T>
inline Value<T> widen(T element) {
  return Element<T>::widen(element);
}

template <typename T, typename V>
inline T narrow(V value) {
  return Element<T>::narrow(Value<T>(value));
}

/// Neighbouring elements that move in one access. Their offset must be a multiple of N.
template <typename T, uint N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Pack {
  T item[N];
};

template <uint N, typename T>
inline Pack<T, N> load_pack(device const T* first) {
  return *reinterpret_cast<device const Pack<T, N>*>(first);
}

template <uint N, typename T>
inline void store_pack(device T* first, Pack<T, N> pack) {
  *reinterpret_cast<device Pack<T, N>*>(first) = pack;
}

template <uint N>
inline bool starts_pack(long offset) {
  return (ulong(offset) & (N - 1)) == 0;
}
