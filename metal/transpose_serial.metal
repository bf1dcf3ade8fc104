// The CPU's copy of a transposed array. The input has neighbours across a tile, and the output has
// them along it. Copies that convert or skip elements use the families' kernels.
#include "blocks/tiling.h"

enum : long { kPatchColumns = MK_ON_CPU ? kTransposeColumns : 8 };

/// Neighbours in the output, which move as one though they need not start a pack.
template <typename T>
struct Piece {
  enum : long { length = 16 / sizeof(T) };
  T item[length];
};

/// Narrow elements are joined by shifts, which vectorise better than shuffles of so many rows.
template <typename T>
using PieceWord = metal::conditional_t<sizeof(T) == 8, ulong, uint>;
template <typename T>
using StagedPiece = Pack<PieceWord<T>, 16 / sizeof(PieceWord<T>)>;

template <typename T>
struct Block {
  device const T* from;
  device T* to;
  long from_pitch, to_pitch;
  long rows, columns;  ///< Of the input.
};

template <typename T>
inline void stage_pieces(device const T* from, long pitch, long columns,
                         thread StagedPiece<T>* pieces) {
  constexpr long kInWord = sizeof(PieceWord<T>) / sizeof(T);
  MK_NO_UNROLL
  for (long j = 0; j < columns; ++j) {
    StagedPiece<T> piece = {};
    MK_UNROLL
    for (long i = 0; i < Piece<T>::length; ++i) {
      piece.item[i / kInWord] |= PieceWord<T>(from[i * pitch + j]) << (i % kInWord * 8 * sizeof(T));
    }
    MK_UNROLL
    for (long k = 0; k < Piece<T>::length / kInWord; ++k) pieces[j].item[k] = piece.item[k];
  }
}

/// At most a patch, in whole pieces. Staging it lets both reads and writes go along their rows.
template <typename T>
inline void transpose_patch(Block<T> patch) {
  // Rows that lay a power of two apart would compete for the same sets of the cache.
  constexpr long kPitch = kPatchColumns + 4, kLength = Piece<T>::length;
  StagedPiece<T> staged[kTransposePieces * kPitch];
  const long pieces = patch.rows / kLength;
  MK_NO_UNROLL
  for (long k = 0; k < pieces; ++k) {
    stage_pieces(patch.from + k * kLength * patch.from_pitch, patch.from_pitch, patch.columns,
                 staged + k * kPitch);
  }
  MK_NO_UNROLL
  for (long j = 0; j < patch.columns; ++j) {
    device Piece<T>* row = reinterpret_cast<device Piece<T>*>(patch.to + j * patch.to_pitch);
    MK_UNROLL_4
    for (long k = 0; k < pieces; ++k) {
      row[k] = *reinterpret_cast<thread const Piece<T>*>(staged + k * kPitch + j);
    }
  }
}

template <typename T>
inline void transpose_in_patches(Block<T> block) {
  constexpr long kLength = Piece<T>::length, kRows = kTransposePieces * kLength;
  const long whole = block.rows / kLength * kLength;
  MK_NO_UNROLL
  for (long j = 0; j < block.columns; j += kPatchColumns) {
    const long columns = metal::min(block.columns - j, long(kPatchColumns));
    device const T* from = block.from + j;
    device T* to = block.to + j * block.to_pitch;
    MK_NO_UNROLL
    for (long i = 0; i < whole; i += kRows) {
      transpose_patch(Block<T>{from + i * block.from_pitch, to + i, block.from_pitch,
                               block.to_pitch, metal::min(whole - i, kRows), columns});
    }
    MK_NO_UNROLL
    for (long i = whole; i < block.rows; ++i) {
      MK_UNROLL_4
      for (long k = 0; k < columns; ++k)
        to[k * block.to_pitch + i] = from[i * block.from_pitch + k];
    }
  }
}

/// Parts a picture's channels, or joins them, if it has so many. Returns whether it did.
template <long Channels, typename T>
inline bool transpose_channels(Block<T> block) {
  if (block.columns == Channels && block.from_pitch == Channels) {
    MK_APART
    for (long i = 0; i < block.rows; ++i) {
      MK_UNROLL
      for (long j = 0; j < Channels; ++j)
        block.to[j * block.to_pitch + i] = block.from[i * Channels + j];
    }
    return true;
  }
  if (block.rows != Channels || block.to_pitch != Channels) return false;
  MK_APART
  for (long j = 0; j < block.columns; ++j) {
    MK_UNROLL
    for (long i = 0; i < Channels; ++i)
      block.to[j * Channels + i] = block.from[i * block.from_pitch + j];
  }
  return true;
}

template <typename T>
kernel void transpose_serial(device const T* input, device const T*, device T* output,
                             constant Tiling& tiling, constant ulong& first_group,
                             uint position [[thread_position_in_grid]],
                             uint group_size [[threads_per_threadgroup]]) {
  const Tile tile = block_tile(tiling, thread_number(first_group, group_size, position));
  if (!tile.exists) return;
  const Block<T> block = {input + tile.at.of[kFirst],
                          output + tile.at.of[kOutput],
                          tiling.along.stride[kFirst],
                          tiling.across.stride[kOutput],
                          tile.count,
                          tile.columns};
  if (transpose_channels<2>(block) || transpose_channels<3>(block) || transpose_channels<4>(block))
    return;
  transpose_in_patches(block);
}

MK_FOR_WIDTHS(transpose_serial)
