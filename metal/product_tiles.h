// The tiles of matrix products, for both the shaders and the host.
#pragma once

namespace mk {

/// A threadgroup computes `rows` by `columns` results, taking `depth` products at a time.
template <int Rows, int Columns, int Depth, int Threads, int ShareRows, int ShareColumns>
struct ProductTile {
  enum {
    rows = Rows,
    columns = Columns,
    depth = Depth,
    threads = Threads,
    // What one thread holds in registers; in the simdgroup kernel, one SIMD group.
    share_rows = ShareRows,
    share_columns = ShareColumns,
  };
};

/// 128 results a thread, so that a value read from threadgroup memory feeds 8 or 16 products.
using LargeTile = ProductTile<128, 128, 8, 128, 16, 8>;
/// Fills a GPU on small matrices, and leaves Apple's smaller register file room for many groups.
using SmallTile = ProductTile<64, 64, 16, 256, 4, 4>;
/// The same for 8-byte elements, which must fit in as much threadgroup memory.
using SmallWideTile = ProductTile<32, 32, 8, 64, 4, 4>;
/// Four SIMD groups of 4 by 4 matrices each.
using SimdgroupTile = ProductTile<64, 64, 32, 128, 32, 32>;
/// The same at the depth of MLX's GEMM. With half the threadgroup memory, more groups share a core.
using ShallowSimdgroupTile = ProductTile<64, 64, 16, 128, 32, 32>;
/// Twice the products for each value staged, and half the barriers. It takes all of NVIDIA's
/// registers.
using LargeSimdgroupTile = ProductTile<128, 64, 64, 128, 64, 32>;
/// One CPU thread: three tiles fill L1, and a share fills half of AVX2's registers.
using SerialTile = ProductTile<64, 64, 32, 1, 4, 16>;
/// The same for 8-byte elements.
using SerialWideTile = ProductTile<32, 32, 32, 1, 4, 4>;

/// A matmul2d of at most `rows` by `columns`. The device chooses how to share and stage it.
template <int Rows, int Columns, int Threads>
struct TensorTileOf {
  enum { rows = Rows, columns = Columns, threads = Threads };
};

/// Small enough for small matrices to fill a GPU.
using TensorTile = TensorTileOf<64, 64, 128>;
/// For float32, whose arithmetic is too slow to spend on rows that do not exist.
using ThinTensorTile = TensorTileOf<16, 64, 128>;
/// As many float32 results as the threads can add up in doubles.
using TallTensorTile = TensorTileOf<128, 64, 128>;
/// Two of these share a core, so one stores while the other loads. That suits a short depth.
using MediumTensorTile = TensorTileOf<128, 128, 128>;
/// Two of Hopper's warpgroups, each with its widest instruction.
using LargeTensorTile = TensorTileOf<128, 256, 256>;
/// The most for one CPU thread. Plans choose less, by the shape and the number of cores.
using SerialTensorTile = TensorTileOf<512, 4096, 1>;

}  // namespace mk
