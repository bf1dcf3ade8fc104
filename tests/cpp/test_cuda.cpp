// The parts of the CUDA back end that need no GPU.
#include <gtest/gtest.h>

#include "backends/cuda/cuda_module.h"
#include "backends/cuda/grid_split.h"

namespace mk::cuda {
namespace {

TEST(CudaImages, TheNearestCubinOfTheMajorVersionWinsThenPtx) {
  const std::array<MkCudaImage, 4> images = {
      {{80, false, {}}, {86, false, {}}, {90, true, {}}, {90, false, {}}}};
  const MkUnit unit{"", {}, nullptr, nullptr, images.data(), images.size()};
  EXPECT_EQ(choose_image(unit, 75), nullptr);
  EXPECT_EQ(choose_image(unit, 80), &images[0]);
  EXPECT_EQ(choose_image(unit, 89), &images[1]);
  EXPECT_EQ(choose_image(unit, 90), &images[3]);
  EXPECT_EQ(choose_image(unit, 120), &images[2]);
}

TEST(CudaGrids, PartsHoldEachThreadOnceWithinCudasLimits) {
  const Grid grid{{70, 140'001, 3}, {32, 2, 3}};
  uint64_t threads = 0;
  size_t parts = 0;
  for_each_part(grid, [&](const GridPart& part) {
    uint64_t in_part = 1;
    for (size_t axis = 0; axis < 3; ++axis) {
      const uint32_t extent = part.groups[axis] * part.group_size[axis];
      EXPECT_LE(part.groups[axis], kMaxBlocks[axis]);
      EXPECT_LE(part.first_group[axis] * grid.group_size[axis] + extent, grid.threads[axis]);
      in_part *= extent;
    }
    threads += in_part;
    ++parts;
  });
  EXPECT_EQ(threads, uint64_t{70} * 140'001 * 3);
  EXPECT_EQ(parts, 2U * 3U);
}

}  // namespace
}  // namespace mk::cuda
