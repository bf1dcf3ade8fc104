// mpp::tensor_ops::matmul2d. This file sorts out the operands, and each target multiplies them.
#pragma once

#include "stdlib/tensors/cooperative.h"
#include "stdlib/tensors/factors.h"

namespace metal {

struct execution_thread {
  static constexpr int mk_threads = 1;
};

template <size_t Count>
struct execution_simdgroups {
  static_assert(Count >= 1 && Count <= 32, "a scope has from 1 to 32 SIMD groups");
  static constexpr int mk_threads = 32 * Count;
};

using execution_simdgroup = execution_simdgroups<1>;

}  // namespace metal

namespace mk_impl {

/// The toolchain finds a kernel's scopes by this, so that a launch of other threads is refused.
template <int Threads>
void note_scope() {}

template <typename T>
constexpr bool kIsCooperative = false;
template <typename Element, typename Extents, typename Layout>
constexpr bool kIsCooperative<metal::cooperative_tensor<Element, Extents, Layout>> = true;

/// The combinations that the specification lists.
template <typename A, typename B, typename C>
constexpr bool multiplies() {
  if (!(kIsFloating<A> || sizeof(A) == 1) || !(kIsFloating<B> || sizeof(B) == 1)) return false;
  if (kIsInteger<A> && kIsInteger<B>) return (A(-1) < A(0)) == (B(-1) < B(0)) && kSame<C, int>;
  return kSame<C, float> || (kIsFloat16<C> && kOneOf<C, A, B> && !kOneOf<float, A, B>);
}

}  // namespace mk_impl

namespace mpp::tensor_ops {

struct matmul2d_descriptor {
  enum class mode { multiply, multiply_accumulate };

  int m, n, k;
  bool transpose_left, transpose_right, relaxed_precision;
  mode matmul_mode;

  /// A `k` that is not positive leaves the depth to the tensors. Precision is never relaxed here.
  constexpr matmul2d_descriptor(int m, int n, int k = metal::dynamic_length_v<int>,
                                bool transpose_left = false, bool transpose_right = false,
                                bool relaxed_precision = false, mode matmul_mode = mode::multiply)
      : m(m),
        n(n),
        k(k),
        transpose_left(transpose_left),
        transpose_right(transpose_right),
        relaxed_precision(relaxed_precision),
        matmul_mode(matmul_mode) {}
};

template <matmul2d_descriptor Shape, typename Scope, typename... Options>
class matmul2d {
  static_assert(Shape.m > 0 && Shape.n > 0, "matmul2d needs a positive M and N");
  static constexpr int kThreads = Scope::mk_threads;
  static constexpr bool kAccumulates = Shape.matmul_mode != matmul2d_descriptor::mode::multiply;
  static constexpr int kMostDepth = Shape.k > 0 ? Shape.k : 0x7fffffff;

  using Results =
      mk_impl::Choose<kThreads == 1, mk_impl::OneThread<Shape.m, Shape.n>,
                      mk_impl::Choose<kThreads == 32, mk_impl::OneSimdgroup<Shape.m, Shape.n>,
                                      mk_impl::SharedAmong<Shape.m, Shape.n, (kThreads + 31) / 32,
                                                           mk_impl::target::kHasWarpgroups>>>;

  template <typename Element, typename Index, typename Layout>
  using Matrix =
      metal::cooperative_tensor<Element, metal::extents<Index, Layout::kColumns, Layout::kRows>,
                                Layout>;

  template <typename Element, typename Index, int Edge, bool AlongDepth>
  using Input =
      Matrix<Element, Index,
             mk_impl::OneSimdgroup<AlongDepth ? Edge : Shape.k, AlongDepth ? Shape.k : Edge>>;

  template <typename Element, typename Index, bool OfRows>
  using Reduced =
      metal::cooperative_tensor<Element, metal::extents<Index, OfRows ? Shape.m : Shape.n>,
                                mk_impl::Lines<Results, OfRows>>;

 public:
  template <typename Left, typename Right, typename Element, typename Index = int>
  Matrix<Element, Index, Results> get_destination_cooperative_tensor() const {
    return {};
  }

  template <typename Left, typename Right, typename Element, typename Index = int>
  auto get_left_input_cooperative_tensor() const {
    require_inputs_in_registers();
    return Input<Left, Index, Shape.m, !Shape.transpose_left>{};
  }

  template <typename Left, typename Right, typename Element, typename Index = int>
  auto get_right_input_cooperative_tensor() const {
    require_inputs_in_registers();
    return Input<Right, Index, Shape.n, Shape.transpose_right>{};
  }

  // These take another product's result.

  template <typename Left, typename Right, typename Element, typename Index = int, typename Source>
  auto get_left_input_cooperative_tensor(const Source& source) const {
    return copy_of(source, get_left_input_cooperative_tensor<Left, Right, Element, Index>());
  }

  template <typename Left, typename Right, typename Element, typename Index = int, typename Source>
  auto get_right_input_cooperative_tensor(const Source& source) const {
    return copy_of(source, get_right_input_cooperative_tensor<Left, Right, Element, Index>());
  }

  template <typename Left, typename Right, typename Element, typename Index = int, typename Source>
  bool is_compatible_as_left_input(const Source& /*source*/) const {
    using Wanted = Input<Left, Index, Shape.m, !Shape.transpose_left>;
    return mk_impl::kSame<typename Source::layout, typename Wanted::layout>;
  }

  template <typename Left, typename Right, typename Element, typename Index = int, typename Source>
  bool is_compatible_as_right_input(const Source& /*source*/) const {
    using Wanted = Input<Right, Index, Shape.n, Shape.transpose_right>;
    return mk_impl::kSame<typename Source::layout, typename Wanted::layout>;
  }

  template <typename Left, typename Right, typename Element, typename Index = int>
  auto get_row_reduction_destination_cooperative_tensor() const {
    static_assert(kThreads == 32, "reducing rows needs the scope execution_simdgroup");
    return Reduced<Element, Index, true>{};
  }

  template <typename Left, typename Right, typename Element, typename Index = int>
  auto get_column_reduction_destination_cooperative_tensor() const {
    static_assert(kThreads == 32, "reducing columns needs the scope execution_simdgroup");
    return Reduced<Element, Index, false>{};
  }

  /// Whatever lies outside a tensor's extents counts as zero, and is not written.
  template <typename Left, typename Right, typename Result>
  [[gnu::always_inline]] void run(Left& left, Right& right, Result& result) const {
    static_assert(mk_impl::multiplies<typename Left::value_type, typename Right::value_type,
                                      typename Result::value_type>(),
                  "matmul2d has no product of these element types into that one");
    static_assert(Left::get_rank() == 2 && Right::get_rank() == 2 && Result::get_rank() == 2,
                  "matmul2d takes tensors of rank 2");
    mk_impl::note_scope<kThreads>();
    constexpr unsigned kLeftBytes = bytes_to_share<Left>(),
                       kBytes = kLeftBytes + bytes_to_share<Right>();
    unsigned char* shared = nullptr;
    if constexpr (kBytes > 0) {
      shared = mk_impl::target::simdgroup_workspace<kBytes>();
      mk_impl::target::simdgroup_barrier();  // The product before may still be reading it.
    }
    auto a = factor_of<Shape.m, !Shape.transpose_left>(left, shared);
    auto b =
        factor_of<Shape.n, Shape.transpose_right>(right, kBytes > 0 ? shared + kLeftBytes : shared);
    if constexpr (kBytes > 0) mk_impl::target::simdgroup_barrier();
    a.depth = b.depth = a.depth < b.depth ? a.depth : b.depth;
    multiply(a, b, result);
  }

 private:
  static void require_inputs_in_registers() {
    static_assert(
        kThreads == 32 && Shape.k > 0,
        "a cooperative input needs the scope execution_simdgroup, and a K that is stated");
  }

  template <typename Source, typename Copy>
  static Copy copy_of(const Source& source, Copy copy) {
    using Layout = typename Copy::layout;
    static_assert(mk_impl::kSame<typename Source::layout, Layout>,
                  "the cooperative tensor has another shape than this input");
    MK_FOR_EACH_ELEMENT(i, Layout) {
      copy[i] = mk_impl::converted<typename Copy::value_type>(source[i]);
    }
    return copy;
  }

  template <typename Operand>
  static constexpr unsigned bytes_to_share() {
    if constexpr (mk_impl::kIsCooperative<mk_impl::Plain<Operand>>) {
      return 32 * sizeof(Operand::mk_elements);
    }
    return 0;
  }

  template <int Edge, bool AlongDepth, typename T, typename... Rest>
  static auto factor_of(const metal::tensor<T, Rest...>& tensor, unsigned char* /*shared*/) {
    using Value = mk_impl::Plain<T>;
    return mk_impl::Factor<Value, AlongDepth>{
        (const Value*)tensor.mk_data, long(tensor.get_stride(1)),
        mk_impl::at_most(tensor.get_extent(AlongDepth ? 1 : 0), Edge),
        mk_impl::at_most(tensor.get_extent(AlongDepth ? 0 : 1), kMostDepth)};
  }

  /// The lanes put their elements together in memory.
  template <int Edge, bool AlongDepth, typename T, typename Extents, typename Layout>
  [[gnu::always_inline]] static auto factor_of(
      const metal::cooperative_tensor<T, Extents, Layout>& parts, unsigned char* shared) {
    require_inputs_in_registers();
    const metal::tensor<T, Extents, metal::tensor_inline> whole((T*)shared, Extents());
    parts.store(whole);
    return factor_of<Edge, AlongDepth>(whole, shared);
  }

  template <typename A, typename B, typename T, typename Extents, typename Layout>
  [[gnu::always_inline]] static void multiply(
      const A& a, const B& b, metal::cooperative_tensor<T, Extents, Layout>& result) {
    static_assert(mk_impl::kSame<Layout, Results>,
                  "the cooperative tensor is the destination of another shape or scope");
    using Sum = mk_impl::Total<A, B>;
    Sum totals[Layout::kCapacity];
    MK_FOR_EACH_ELEMENT(i, Layout) totals[i] = kAccumulates ? Sum(result.mk_elements[i]) : Sum(0);
    mk_impl::target::multiply_in_registers<Layout, kThreads, kMostDepth>(a, b, totals);
    MK_FOR_EACH_ELEMENT(i, Layout) result.mk_elements[i] = T(totals[i]);
  }

  template <typename A, typename B, typename T, typename... Rest>
  [[gnu::always_inline]] static void multiply(const A& a, const B& b,
                                              const metal::tensor<T, Rest...>& result) {
    static_assert(!mk_impl::kSame<T, const T>, "matmul2d cannot write to a tensor of constants");
    if constexpr (mk_impl::target::kMultipliesInRegisters<kThreads, A, B>) {
      Matrix<float, int, Results> totals = {};
      if (kAccumulates) totals.load(result);
      multiply(a, b, totals);
      totals.store(result);
    } else {
      using Value = mk_impl::Plain<T>;
      const mk_impl::Destination<Value> c = {(Value*)result.mk_data, long(result.get_stride(1)),
                                             mk_impl::at_most(result.get_extent(1), Shape.m),
                                             mk_impl::at_most(result.get_extent(0), Shape.n)};
      mk_impl::target::multiply_in_memory<kThreads>(a, b, c, kAccumulates);
    }
  }
};

}  // namespace mpp::tensor_ops
