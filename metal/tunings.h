// The tunings that kernels are compiled with, for both the shaders and the host.
// Those that a launch can choose freely are in csrc/ops/tunings.h.
#pragma once

namespace mk {

enum {
  kSimdWidth = 32,
  /// The most threads in a group of a fold kernel, which sizes its threadgroup memory.
  kMaxFoldGroup = 256,
  /// Packs that a lane of a fold reads before it uses any, which keeps that many loads in flight.
  kFoldBatch = 4,
  /// The same for the rows of a column scan.
  kScanBatch = 8,
  /// Accumulators that a serial column kernel keeps: a page of floats, which stays in L1.
  kSerialColumnBytes = 4096,
  /// A serial transposition stages so many 16-byte pieces of so many columns. Shorter runs of the
  /// input would end before a processor had begun to prefetch them.
  kTransposePieces = 16,
  kTransposeColumns = 256,
  /// A GPU's transposition turns a tile so many columns wide, in a group of so many threads.
  kTransposeSide = 64,
  kTransposeGroup = 256,
};

/// Of that tile, which must fit in threadgroup memory.
constexpr unsigned transpose_rows(unsigned element_size) { return element_size <= 4 ? 64 : 32; }

/// Elements that a GPU thread moves at once: one 128-bit access where possible.
constexpr unsigned pack_length(unsigned element_size) {
  return element_size <= 2 ? 8 : (element_size <= 8 ? 16 / element_size : 1);
}

}  // namespace mk
