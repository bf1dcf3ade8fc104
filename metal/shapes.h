// The parameter structs of the built-in kernels, for both the shaders and the host.
//
// Every kernel takes two inputs, an output, its shape and the number of its first threadgroup.
// Buffers are bound at 16-byte aligned addresses, and offsets and strides count elements.
#pragma once

#ifdef __METAL_VERSION__
#include <metal_stdlib>
#else
#include <cstdint>
#endif

namespace mk {

enum { kFirst = 0, kSecond = 1, kOutput = 2, kOperands = 3 };

/// After axes are merged. More would take over 2^32 elements, in a layout that never merges.
enum { kMaxAxes = 32 };

struct Axis {
  uint64_t extent;
  int64_t stride[kOperands];
};

/// Turns a flat index into an offset for each operand. The first axis varies fastest.
struct Layout {
  int64_t origin[kOperands];
  Axis axes[kMaxAxes];
};

/// How a fold stores its results.
enum Format : uint32_t {
  kFormatUint8,
  kFormatUint16,
  kFormatUint32,
  kFormatUint64,
  kFormatFloat16,
  kFormatBfloat16,
  kFormatFloat32,
  kFormatAccumulator,  ///< The op's own struct, for a later pass.
};

/// The outcomes that make a comparison true.
enum Outcome : uint32_t { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

/// Values that let one kernel serve several ops and types, which keeps the library small.
struct Settings {
  uint64_t flip;       ///< Bits to invert in each element.
  uint64_t magnitude;  ///< The bits that are set in no zero: all but a float's sign.
  uint64_t infinity;   ///< A float's infinity, as bits; 0 for an integer.
  float divisor;       ///< Applied to float results; 1 for all but a mean.
  Format format;
  uint32_t outcomes;
  uint32_t ticket;  ///< What `any` and `all` announce once their one answer is known; 0 for never.
};

/// Divides an array into jobs. A job covers one chunk `along` an axis, for one block of columns
/// `across` another, and a power of two of threads share it.
struct Sweep {
  Axis along;
  Axis across;
  Axis chunks;  ///< Strides are from one chunk to the next.
  Axis blocks;
  uint64_t jobs;
  uint32_t chunk_length;
  uint32_t block_width;
  uint32_t lanes_log2;         ///< Threads side by side along a chunk.
  uint32_t column_lanes_log2;  ///< Threads side by side across a block.
  uint32_t packed;             ///< Elementwise kernels move packs, rather than long runs.
  uint32_t immediates;         ///< Bit i is set if operand i is the scalar in `immediate[i]`.
  uint64_t immediate[2];
  Settings settings;
  Layout rest;
};

/// One factor of a matrix product. Its edge is the axis that survives: m or n.
struct FactorStrides {
  int64_t edge;
  int64_t depth;
};

struct Product {
  uint64_t m, n, k;
  FactorStrides a, b;
  int64_t out_row, out_column;
  uint64_t tile_rows, tile_columns;  ///< How many tiles cover one result.
  uint64_t tiles;                    ///< In all results of the batch.
  Layout batch;
};

}  // namespace mk
