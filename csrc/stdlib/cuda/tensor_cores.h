// Products of floats on NVIDIA's tensor cores. Include the instructions before this.
//
// A threadgroup copies slices of both factors into shared memory, a few slices ahead of the one
// that it multiplies. A lone SIMD group reads its fragments straight from the factors.
#pragma once

#include "stdlib/cuda/tensor_slices.h"

namespace mk_impl::tensor_cores {

template <typename X>
constexpr bool kIsBfloat = kSame<typename X::Element, bfloat>;

/// Elements `k` and `k + 1`, as one word.
template <typename X>
unsigned pair_at(const X& factor, int place, int k) {
  const auto bits = [&](int at) -> unsigned {
    const bool exists = place < factor.edge && at < factor.depth;
    return exists ? bit_cast<unsigned short>(*factor.address(place, at)) : 0;
  };
  return bits(k) | bits(k + 1) << 16U;
}

/// Adds to totals in the layout OneSimdgroup.
template <typename Layout, typename A, typename B>
void multiply_in_simdgroup(const A& a, const B& b, float* totals) {
  const int line = int(target::lane() / 4), pair = 2 * int(target::lane() % 4);
  float product[Layout::kCapacity] = {};
  MK_UNROLL_BY(1)
  for (int k = pair; k - pair < a.depth; k += 16) {
    MK_UNROLL
    for (int i = 0; i < Layout::kCapacity; i += 4) {
      const int row = i / (Layout::kAcross * 8) * 16 + line;
      // Two instructions share a fragment's columns so that each lane gets four neighbours.
      const int column = i / 8 % Layout::kAcross * 16 + line / 2 * 4 + i / 4 % 2 * 2 + line % 2;
      const unsigned left[4] = {pair_at(a, row, k), pair_at(a, row + 8, k), pair_at(a, row, k + 8),
                                pair_at(a, row + 8, k + 8)};
      ptx::multiply_in_warp<kIsBfloat<A>>(product + i, left, pair_at(b, column, k),
                                          pair_at(b, column, k + 8));
    }
  }
  MK_FOR_EACH_ELEMENT(i, Layout) {
    const float own = product[i / 8 * 8 + i / 2 % 2 * 4 + i / 4 % 2 * 2 + i % 2];
    totals[i] += change_layout<RowLayout, AppleLayout>(own);
  }
}

/// Adds to totals in the layout SeveralSimdgroups.
template <typename Layout, typename A, typename B, int MostDepth, bool IsHopper>
class Pipeline {
  using Left = Slice<A, Layout::kPaddedRows>;
  using Right = Slice<B, Layout::kPaddedColumns>;
  static constexpr int kDepth = Left::kDepth, kOwnColumns = 16 * Layout::kAcross;
  static constexpr bool kIsFloat32 = kSame<typename A::Element, float>;
  static constexpr bool kUsesWarpgroups =
      IsHopper && !kIsFloat32 && Layout::kStacked % 4 == 0 && kOwnColumns % 64 == 0;
  /// Hopper's tensor cores multiply doubles as fast as its other units do floats, with far fewer
  /// instructions and loads.
  static constexpr bool kUsesDoubles = IsHopper && kIsFloat32 && Layout::kCapacity <= 64;

  static constexpr unsigned kStageBytes = Left::kBytes + Right::kBytes;
  static constexpr int stages_in(unsigned kilobytes) { return kilobytes * 1024 / kStageBytes; }
  /// Two groups to a multiprocessor hide each other's starts and ends. Else one takes what Hopper,
  /// or the smallest GPU from sm_80, has beside the kernel's own memory.
  static constexpr int kRoom = !IsHopper             ? stages_in(kIsFloat32 ? 64 : 96)
                               : stages_in(112) >= 3 ? stages_in(112)
                                                     : stages_in(192);
  static constexpr int kStages = kRoom < 4 ? kRoom : 4, kAhead = kStages - 1;
  static constexpr int kMostSteps = (MostDepth - 1) / kDepth + 1;

 public:
  static constexpr bool kFits = kStages >= 2;
  static constexpr unsigned kWorkspaceBytes =
      (kMostSteps < kStages ? kMostSteps : kStages) * kStageBytes + kSwizzleBytes;

  static void run(const A& a, const B& b, float* totals, const void* workspace) {
    if constexpr (kUsesDoubles) {
      double wide[Layout::kCapacity];
      MK_FOR_EACH_ELEMENT(i, Layout) wide[i] = totals[i];
      add_slices(a, b, wide, workspace);
      MK_FOR_EACH_ELEMENT(i, Layout) totals[i] = float(wide[i]);
    } else {
      add_slices(a, b, totals, workspace);
    }
  }

 private:
  template <typename Sum>
  static void add_slices(const A& a, const B& b, Sum* totals, const void* workspace) {
    const unsigned start = (ptx::shared_address(workspace) + kSwizzleBytes - 1) & -kSwizzleBytes;
    const auto stage_of = [&](int step) { return start + unsigned(step) % kStages * kStageBytes; };
    const int steps = a.depth / kDepth + (a.depth % kDepth != 0);
    Copier<A, Layout::kPaddedRows, Layout::kThreads> left(a);
    Copier<B, Layout::kPaddedColumns, Layout::kThreads> right(b);
    const auto fetch = [&](int step) {
      if (step < steps) {
        left.fetch(stage_of(step), step * kDepth);
        right.fetch(stage_of(step) + Left::kBytes, step * kDepth);
      }
      ptx::commit_copies();  // Even of nothing, since waiting counts the commits.
    };

    target::threadgroup_barrier();  // Another product may have been using the workspace.
    MK_UNROLL_BY(1)
    for (int step = 0; step < kAhead; ++step) fetch(step);
    pin(totals);
    MK_UNROLL_BY(1)
    for (int step = 0; step < steps; ++step) {
      ptx::wait_for_copies<kAhead - 1>();
      if constexpr (kUsesWarpgroups) ptx::publish_to_tensor_cores();
      target::threadgroup_barrier();
      if constexpr (kUsesWarpgroups) multiply_in_warpgroups(stage_of(step), totals);
      fetch(step + kAhead);
      if constexpr (kUsesWarpgroups) {
        ptx::wait_for_products<0>();
      } else if constexpr (kIsFloat32 && !kUsesDoubles) {
        multiply_in_threads(stage_of(step), totals);
      } else {
        multiply_in_warps(stage_of(step), totals);
      }
    }
    pin(totals);
    target::threadgroup_barrier();
  }

  template <typename Sum>
  static void pin([[maybe_unused]] Sum* totals) {
    if constexpr (kUsesWarpgroups) {
      MK_FOR_EACH_ELEMENT(i, Layout) ptx::pin(totals[i]);
    }
  }

  static void multiply_in_threads(unsigned stage, float* totals) {
    const auto number = [](unsigned at) { return bit_cast<float>(ptx::load_word(at)); };
    MK_UNROLL_BY(4)
    for (int k = 0; k < kDepth; ++k) {
      float left[2 * Layout::kDown], right[4 * Layout::kAcross];
      MK_UNROLL
      for (int i = 0; i < 2 * Layout::kDown; ++i) {
        left[i] =
            number(stage + Left::offset(Layout::row(i / 2 * Layout::kAcross * 8 + i % 2 * 2), k));
      }
      MK_UNROLL
      for (int j = 0; j < 4 * Layout::kAcross; ++j) {
        right[j] =
            number(stage + Left::kBytes + Right::offset(Layout::column(j / 2 * 4 + j % 2), k));
      }
      MK_FOR_EACH_ELEMENT(i, Layout) {
        totals[i] += left[i / (Layout::kAcross * 8) * 2 + i / 2 % 2] *
                     right[i / 4 % (2 * Layout::kAcross) * 2 + i % 2];
      }
    }
  }

  template <typename Sum>
  static void multiply_in_warps(unsigned stage, Sum* totals) {
    MK_UNROLL
    for (int k = 0; k < kDepth; k += kDepth / 4) {
      unsigned left[Layout::kDown][4], right[4];
      MK_UNROLL
      for (int i = 0; i < Layout::kDown; ++i) Left::load(left[i], stage, Layout::top(i), k);
      MK_UNROLL
      for (int j = 0; j < Layout::kAcross; ++j) {
        Right::load(right, stage + Left::kBytes, Layout::left() + 16 * j, k);
        MK_UNROLL
        for (int i = 0; i < Layout::kDown; ++i) {
          Sum* fragment = totals + (i * Layout::kAcross + j) * 8;
          ptx::multiply_in_warp<kIsBfloat<A>>(fragment, left[i], right[0], right[2]);
          ptx::multiply_in_warp<kIsBfloat<A>>(fragment + 4, left[i], right[1], right[3]);
        }
      }
    }
  }

  static void multiply_in_warpgroups(unsigned stage, float* totals) {
    constexpr int kWidth = kOwnColumns % 256 == 0 ? 256 : kOwnColumns % 128 == 0 ? 128 : 64;
    ptx::begin_products();
    MK_UNROLL
    for (int k = 0; k < kDepth; k += 16) {
      MK_UNROLL
      for (int i = 0; i < Layout::kCapacity; i += kWidth / 2) {
        const int top = Layout::top(2 * i / kOwnColumns) / 64 * 64;
        const int left = Layout::left() + 2 * i % kOwnColumns;
        ptx::multiply_in_warpgroup<kIsBfloat<A>, kWidth, A::kAlongDepth, B::kAlongDepth>(
            totals + i, Left::describe(stage, top, k),
            Right::describe(stage + Left::kBytes, left, k));
      }
    }
    ptx::commit_products();
  }
};

}  // namespace mk_impl::tensor_cores
