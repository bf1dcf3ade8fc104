// Which kernel a matrix product gets, and whether its depth is cut into parts.
#pragma once

#include "ops/plans/product.h"

namespace mk {

struct TiledKernel {
  std::string_view family;
  uint32_t rows, columns, threads;
  bool splits = false;  ///< It can store the totals of a part of the depth, as floats.
};

/// The parts follow from the shapes alone, and so does the order of addition.
struct ProductTiling {
  TiledKernel kernel;
  uint64_t part_depth;
};

uint64_t count_tiles(const Matmul& matmul, const TiledKernel& kernel);

/// Whether a result would leave nearly all of a tile idle.
bool is_tiny(const Matmul& matmul);

ProductTiling tile_with_tensors(const Matmul& matmul, const Tuning& tuning);
ProductTiling tile_without_tensors(const Matmul& matmul, const Tuning& tuning);

}  // namespace mk
