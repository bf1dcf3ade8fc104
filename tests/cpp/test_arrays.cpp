#include <gtest/gtest.h>

#include "ops/array.h"
#include "runtime/errors.h"
#include "runtime/registry.h"

namespace mk {
namespace {

Array cpu_array(const Dims& shape) {
  return empty(find_device(DeviceKind::cpu), DType::float32, shape);
}

TEST(Arrays, NewStridesFollowTheModelsOrderButIgnoreBroadcastAxes) {
  EXPECT_EQ(dense_strides({2, 3, 4}, {1, 20, -4}), (Dims{1, 8, 2}));
  EXPECT_EQ(dense_strides({2, 3}, {1, 0}), (Dims{3, 1}));
}

TEST(Arrays, ReachCountsNegativeStridesFromTheLowestElement) {
  const Reach reach = reach_of({3, 4}, {-10, 2});
  EXPECT_EQ(reach.lowest, -20);
  EXPECT_EQ(reach.count, 27);
  EXPECT_EQ(reach_of({3, 0}, {5, 1}).count, 0);
}

TEST(Arrays, AViewMustStayInsideItsBuffer) {
  const Array array = cpu_array({64});
  EXPECT_EQ(view(array, {8}, {-9}, 63).offset, 63);
  EXPECT_THROW(view(array, {8}, {-9}, 62), ValueError);
  EXPECT_THROW(view(array, {65}, {1}, 0), ValueError);
}

TEST(Arrays, ReshapeIsAViewOnlyWhereRunsAreEvenlySpaced) {
  const Array rows = view(cpu_array({64}), {4, 6}, {16, 2}, 0);
  EXPECT_EQ(reshaped_view(rows, {2, 2, 3, 2}).value_or(Array{}).strides, (Dims{32, 16, 4, 2}));
  EXPECT_FALSE(reshaped_view(rows, {24}));
  EXPECT_FALSE(reshaped_view(rows, {6, 4}));
}

}  // namespace
}  // namespace mk
