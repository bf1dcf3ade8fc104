// Vectors, packed or not, and their swizzles.
#pragma once

#include "stdlib/support/float16.h"
#include "stdlib/support/integers.h"
#include "stdlib/support/traits.h"

namespace {
namespace mk_impl {

template <typename T, int N, bool Packed = false>
struct Vector;

/// A scalar counts as one lane, and anything else as none.
template <typename T>
struct Shape {
  using Element = T;
  enum : int { lanes = kIsScalar<T> };
};
template <typename T, int N, bool Packed>
struct Shape<Vector<T, N, Packed>> {
  using Element = T;
  enum : int { lanes = N };
};
template <typename T>
using ElementOf = typename Shape<T>::Element;
template <typename T>
MK_CONSTANT int kLanes = Shape<T>::lanes;

/// As many lanes as `Like` has, of type T.
template <typename T, typename Like>
using Rebound = Choose<kLanes<Like> == 1, T, Vector<T, kLanes<Like>>>;

template <typename T, int N>
struct Lanes {
  // Apple does not document the two wider sizes. Their lanes have numbers but no names.
  static_assert(N == 8 || N == 16, "a vector has 2, 3 or 4 lanes");
  T mk_lanes[N];
};
// clang-format off
template <typename T>
struct Lanes<T, 2> { union { T x, r; }; union { T y, g; }; };
template <typename T>
struct Lanes<T, 3> { union { T x, r; }; union { T y, g; }; union { T z, b; }; };
template <typename T>
struct Lanes<T, 4> { union { T x, r; }; union { T y, g; }; union { T z, b; }; union { T w, a; }; };
// clang-format on

/// The translator turns `v.zyx` into `v.mk_get(Swizzle<'z', 'y', 'x'>())`, or where it is assigned
/// to, into `mk_set`.
template <char... Letters>
struct Swizzle {};

constexpr int lane_of(char letter) {
  return letter == 'x' || letter == 'r'   ? 0
         : letter == 'y' || letter == 'g' ? 1
         : letter == 'z' || letter == 'b' ? 2
                                          : 3;
}

/// The translator puts this first in a list in braces that may be short of lanes.
struct ZeroTheRest {};

template <typename V, int... Indices>
struct LanesOf;

template <typename T, int N, bool Packed>
struct alignas(sizeof(T) * (Packed   ? 1
                            : N == 3 ? 4
                                     : N)) Vector : Lanes<T, N> {
  Vector() = default;

  template <typename S, If<kIsScalar<S>> = 0>
  constexpr Vector(S value) : Lanes<T, N>(spread(convert<T>(value))) {}

  template <typename... Parts, If<(sizeof...(Parts) > 1) && (kLanes<Parts> && ...) &&
                                  (kLanes<Parts> + ... + 0) == N> = 0>
  constexpr Vector(Parts... parts) : Lanes<T, N>(gather(parts...)) {}

  template <bool OtherPacked>
  constexpr Vector(const Vector<T, N, OtherPacked>& other) : Lanes<T, N>(other) {}

  template <typename U, bool OtherPacked, If<!kSame<T, U>> = 0>
  constexpr explicit Vector(const Vector<U, N, OtherPacked>& other) : Lanes<T, N>(gather(other)) {}

  template <typename... Parts, If<(kLanes<Parts> && ...) && (kLanes<Parts> + ... + 0) <= N> = 0>
  constexpr Vector(ZeroTheRest, Parts... parts) : Lanes<T, N>(padded(parts...)) {}

  // Templates, so that the class stays trivial.
  template <typename U, bool OtherPacked, If<kSame<T, U>> = 0>
  Vector(const volatile Vector<U, N, OtherPacked>& other) : Lanes<T, N>() {
    for (int lane = 0; lane < N; ++lane) (*this)[lane] = T(other[lane]);
  }
  template <int = 0>
  void operator=(Vector other) volatile {
    for (int lane = 0; lane < N; ++lane) (*this)[lane] = other[lane];
  }
  volatile T& operator[](int lane) volatile { return reinterpret_cast<volatile T*>(this)[lane]; }
  const volatile T& operator[](int lane) const volatile {
    return reinterpret_cast<const volatile T*>(this)[lane];
  }
  template <char... Letters>
  Vector<T, sizeof...(Letters)> mk_get(Swizzle<Letters...> swizzle) const volatile {
    return Vector(*this).mk_get(swizzle);
  }

  constexpr const T& operator[](int lane) const {
    if (!__builtin_is_constant_evaluated()) return reinterpret_cast<const T*>(this)[lane];
    if constexpr (N > 4) {
      return this->mk_lanes[lane];
    } else {
      if constexpr (N > 3) {
        if (lane == 3) return this->w;
      }
      if constexpr (N > 2) {
        if (lane == 2) return this->z;
      }
      return lane == 1 ? this->y : this->x;
    }
  }
  constexpr T& operator[](int lane) {
    return const_cast<T&>(static_cast<const Vector&>(*this)[lane]);
  }

  /// The result is const so that `v.xy[0] = 1` is an error, not a write to a copy.
  template <char... Letters>
  constexpr const Vector<T, sizeof...(Letters)> mk_get(Swizzle<Letters...>) const {
    static_assert(((lane_of(Letters) < N) && ...), "the swizzle names a lane that is not there");
    return {(*this)[lane_of(Letters)]...};
  }
  template <char... Letters>
  constexpr LanesOf<Vector, lane_of(Letters)...> mk_set(Swizzle<Letters...>) {
    static_assert(((lane_of(Letters) < N) && ...), "the swizzle names a lane that is not there");
    return {*this};
  }

 private:
  static constexpr Lanes<T, N> join(T x, T y, T z = T(), T w = T()) {
    if constexpr (N == 2) return {{x}, {y}};
    if constexpr (N == 3) return {{x}, {y}, {z}};
    if constexpr (N == 4) return {{x}, {y}, {z}, {w}};
  }

  static constexpr Lanes<T, N> spread(T value) {
    if constexpr (N > 4) {
      Lanes<T, N> lanes = {};
      for (T& lane : lanes.mk_lanes) lane = value;
      return lanes;
    } else {
      return join(value, value, value, value);
    }
  }

  template <typename... Parts>
  static constexpr Lanes<T, N> gather_wide(Parts... parts) {
    Lanes<T, N> lanes = {};
    int next = 0;
    const auto append = [&](auto part) {
      if constexpr (kLanes<decltype(part)> == 1) {
        lanes.mk_lanes[next++] = convert<T>(part);
      } else {
        for (int i = 0; i < kLanes<decltype(part)>; ++i)
          lanes.mk_lanes[next++] = convert<T>(part[i]);
      }
    };
    (append(parts), ...);
    return lanes;
  }

  template <typename... Parts>
  static constexpr Lanes<T, N> padded(Parts... parts) {
    if constexpr ((kLanes<Parts> + ...) == N) {
      return gather(parts...);
    } else {
      return padded(parts..., T(0));
    }
  }

  /// Spreads the first part into scalars, and goes on to the rest with those moved to the back.
  template <int Done = 0, typename First, typename... Rest>
  static constexpr Lanes<T, N> gather(First first, Rest... rest) {
    constexpr int lanes = kLanes<First>;
    if constexpr (N > 4) {
      return gather_wide(first, rest...);
    } else if constexpr (sizeof...(Rest) == N - 1 && Done % N == 0) {
      return join(convert<T>(first), convert<T>(rest)...);
    } else if constexpr (lanes == 1) {
      return gather<Done + 1>(rest..., first);
    } else if constexpr (lanes == 2) {
      return gather<Done + 2>(rest..., first.x, first.y);
    } else if constexpr (lanes == 3) {
      return gather<Done + 3>(rest..., first.x, first.y, first.z);
    } else {
      return gather<Done + 4>(first.x, first.y, first.z, first.w);
    }
  }
};

/// Some lanes of a vector, on the left of an assignment.
template <typename V, int... Indices>
struct LanesOf {
  using Value = Vector<ElementOf<V>, sizeof...(Indices)>;
  static_assert(((1u << unsigned{Indices}) + ...) == ((1u << unsigned{Indices}) | ...),
                "a swizzle that is assigned to cannot repeat a lane");
  V& vector;

  constexpr Value operator=(Value value) const {
    int lane = 0;
    ((vector[Indices] = value[lane++]), ...);
    return value;
  }

  constexpr Value operator++() const { return *this += 1; }
  constexpr Value operator--() const { return *this -= 1; }
  constexpr Value operator++(int) const { return ++*this - 1; }
  constexpr Value operator--(int) const { return --*this + 1; }

#define MK_ASSIGNMENT(op)                               \
  constexpr Value operator op## = (Value value) const { \
    return *this = Value(vector[Indices]...) op value;  \
  }
  MK_ASSIGNMENT(+)
  MK_ASSIGNMENT(-)
  MK_ASSIGNMENT(*)
  MK_ASSIGNMENT(/)
  MK_ASSIGNMENT(%)
  MK_ASSIGNMENT(&)
  MK_ASSIGNMENT(|)
  MK_ASSIGNMENT(^)
  MK_ASSIGNMENT(<<)
  MK_ASSIGNMENT(>>)
#undef MK_ASSIGNMENT
};

}  // namespace mk_impl
}  // namespace
