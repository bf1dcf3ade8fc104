// How each kind of device likes its work split. Tile shapes, which kernels are compiled with, are
// in metal/tunings.h and product_tiles.h. Any tuning gives right answers on any device.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <string_view>

namespace mk {

struct Tuning {
  std::string_view name;
  /// One thread takes a whole tile, in loops that a CPU vectorises, rather than lanes sharing it.
  bool serial;
  /// A power of two, from the SIMD width to kMaxFoldGroup.
  uint32_t group_size;
  /// Threads that keep the whole device busy. Below this, plans give each thread less to do.
  uint64_t threads_to_fill;
  /// More packs a thread spread the cost of finding its tile; fewer even out the launch's end.
  uint32_t map_packs_per_lane;
  /// The same for kernels that take longer to start, or whose arithmetic leaves less time for that.
  uint32_t costly_map_packs_per_lane;
  /// Also bounds how many floats are added in sequence, and with that the rounding error.
  uint32_t fold_packs_per_lane;
  uint32_t fold_rows_per_lane;
  /// A launch above this, in bytes moved or their equal in arithmetic, is split.
  uint64_t max_work_per_launch;
  /// Where there are this many large tiles or more, float32 and float16 products use them.
  uint64_t large_tiles_from;
  /// A product with far fewer tiles of 64 by 64 than this is cut along its depth too.
  uint64_t tiles_to_fill;
  /// Those of the GPU that the tensor kernels were timed on, whose times then choose among them.
  /// With 0, there is one size of tile.
  uint64_t timed_tensor_cores;
  bool tensors_for_floats;
  bool simdgroup_for_float16;
  bool simdgroup_for_other_floats;
  bool shallow_simdgroup_tile;
};

constexpr uint64_t kNoLimit = std::numeric_limits<uint64_t>::max();

/// Not measured. Group sizes, reads per thread and the choice of simdgroup_matrix follow MLX.
constexpr Tuning kMetalTuning = {
    .name = "metal",
    .serial = false,
    .group_size = 256,
    .threads_to_fill = 1 << 16,
    .map_packs_per_lane = 2,
    .costly_map_packs_per_lane = 4,
    .fold_packs_per_lane = 16,
    .fold_rows_per_lane = 32,
    // About 30 ms on the slowest Apple GPU, well short of what makes macOS kill a command buffer.
    .max_work_per_launch = uint64_t{1} << 31,
    .large_tiles_from = kNoLimit,
    .tiles_to_fill = 128,
    .timed_tensor_cores = 0,
    .tensors_for_floats = false,
    .simdgroup_for_float16 = true,
    .simdgroup_for_other_floats = true,
    .shallow_simdgroup_tile = true,
};

/// For an H100, whose 132 multiprocessors hold 2,048 threads each.
constexpr Tuning kCudaTuning = {
    .name = "cuda",
    .serial = false,
    .group_size = 256,
    .threads_to_fill = 1 << 18,
    .map_packs_per_lane = 2,
    .costly_map_packs_per_lane = 8,
    .fold_packs_per_lane = 32,
    .fold_rows_per_lane = 64,
    .max_work_per_launch = kNoLimit,
    .large_tiles_from = 128,
    .tiles_to_fill = 264,
    .timed_tensor_cores = 132,
    .tensors_for_floats = true,
    .simdgroup_for_float16 = true,
    .simdgroup_for_other_floats = false,
    .shallow_simdgroup_tile = false,
};

constexpr Tuning kCpuTuning = {
    .name = "cpu",
    .serial = true,
    .group_size = 256,
    .threads_to_fill = 1,
    .map_packs_per_lane = 1,
    .costly_map_packs_per_lane = 1,
    .fold_packs_per_lane = 1,
    .fold_rows_per_lane = 256,
    .max_work_per_launch = kNoLimit,
    .large_tiles_from = kNoLimit,
    .tiles_to_fill = 16,
    .timed_tensor_cores = 0,
    .tensors_for_floats = true,
    .simdgroup_for_float16 = false,
    .simdgroup_for_other_floats = false,
    .shallow_simdgroup_tile = false,
};

/// In the order of DeviceKind.
constexpr std::array<const Tuning*, 3> kTunings = {&kMetalTuning, &kCudaTuning, &kCpuTuning};

/// Elements in a group of serial tiles: enough to be worth waking another core for.
constexpr uint64_t kSerialGroupElements = 1 << 16;
/// A serial tile of a transposition.
constexpr uint64_t kSerialTransposeChunk = 1 << 10;
constexpr uint64_t kSerialTransposeColumns = 64;
/// A serial map walks rows shorter than this down their columns, so many rows at a time.
constexpr uint64_t kSerialShortRow = 6, kSerialColumnChunk = 512;
/// The most columns in a tile of a serial family's kernel.
constexpr uint64_t kSerialFamilyColumns = 256;
/// Elements in a serial fold's chunk. Its two levels then add 16 floats in sequence each.
constexpr uint64_t kSerialFoldChunk = 1 << 13;

}  // namespace mk
