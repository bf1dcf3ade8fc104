#pragma once

#include "ops/plans/plan.h"

namespace mk {

/// An elementwise kernel, and what it needs beyond the arrays.
struct Map {
  std::string kernel;
  size_t element_size;  ///< That of the kernel's packs, which hold pack_length of it.
  Settings settings{};
  Immediates immediates{};
  /// If there is one, the kernel for tiles that have columns. They suit a transposed input.
  std::string transposing_kernel{};
  /// In a serial tuning, `kernel` takes a tile of several rows. Only the CPU's build of it can.
  bool takes_rows = false;
  /// As Tuning::costly_map_packs_per_lane means it.
  bool is_costly = false;
};

Plan plan_map(const Map& map, const Space& space, const Tuning& tuning);

/// The functions of one arity on one wide type, which share a kernel.
struct Family {
  size_t arity;
  DType wide;
  bool is_costly = false;  ///< As for a Map.
};

Plan plan_family(const Family& family, const Space& space, const Tuning& tuning);

/// Whether a copy's input and output both have neighbours, along different axes that are long
/// enough.
bool suits_transposition(const Space& space, const Tuning& tuning);

/// Such a copy of bits. It is a plain one if the tuning's groups have since proved too large.
Plan plan_transposition(DType bits, const Space& space, const Tuning& tuning);

}  // namespace mk
