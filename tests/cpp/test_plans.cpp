#include <gtest/gtest.h>

#include "metal/product_tiles.h"
#include "metal/tunings.h"
#include "ops/execute.h"
#include "ops/plans/folds.h"
#include "ops/plans/map.h"
#include "ops/plans/product.h"
#include "ops/plans/scan.h"
#include "runtime/registry.h"

namespace mk {
namespace {

constexpr Bindings kUnary = {2, 1, {kFirst, kFlag, kOutput}};

Axis axis_of(int64_t extent, int64_t first, int64_t second, int64_t output) {
  return {static_cast<uint64_t>(extent), {first, second, output}};
}

Plan plan_sum(int64_t rows, int64_t columns, int axis, const Tuning& tuning,
              DType dtype = DType::float32) {
  const Axis down = axis_of(rows, columns, 0, axis), across = axis_of(columns, 1, 0, 1 - axis);
  return plan_fold(total_fold(Total::sum, dtype, dtype), {kUnary, {axis ? down : across}},
                   {axis ? across : down}, tuning);
}

Plan plan_cumsum(int64_t rows, int64_t columns, int axis, const Tuning& tuning) {
  const Axis down = axis_of(rows, columns, 0, columns), across = axis_of(columns, 1, 0, 1);
  return plan_scan({total_fold(Total::sum, DType::float32, DType::float32), 4},
                   {kUnary, {axis ? down : across}}, axis ? across : down, tuning);
}

Plan plan_product(int64_t m, int64_t n, int64_t k, DType dtype, const Tuning& tuning) {
  return plan_matmul({dtype,
                      axis_of(m, k, 0, n),
                      axis_of(n, 0, 1, 1),
                      axis_of(k, 1, n, 0),
                      {{2, 1, {kFirst, kSecond, kOutput}}, {}}},
                     tuning);
}

Tuning without_tensors(Tuning tuning) {
  tuning.tensors_for_floats = false;
  return tuning;
}

uint64_t threads_in(const Launch& launch) { return launch.groups * launch.group_size; }

TEST(Plans, AxesMergeWhereEveryOperandAgrees) {
  const Axes axes = simplify(
      {axis_of(2, 12, 0, 12), axis_of(1, 7, 7, 7), axis_of(3, 4, 0, 4), axis_of(4, 1, 1, 1)},
      kOutput);
  ASSERT_EQ(axes.size(), 2U);
  EXPECT_EQ(axes[0].extent, 4U);
  EXPECT_EQ(axes[1].extent, 6U);
}

TEST(Plans, NothingIsLaunchedForAnEmptyResult) {
  EXPECT_TRUE(plan_map({"add", 4}, {kUnary, {axis_of(0, 1, 0, 1)}}, kCudaTuning).launches.empty());
  EXPECT_TRUE(plan_sum(0, 5, 1, kCudaTuning).launches.empty());
  EXPECT_EQ(plan_sum(0, 5, 0, kCudaTuning).launches.size(), 1U);
}

TEST(Plans, ThreadsOfATranspositionCoverWholeSectorsBothWays) {
  const Space space{{3, 1, {0, kFlag, kFlag, 3}},
                    {{4096, {4096, 0, 0, 1}}, {4096, {1, 0, 0, 4096}}}};
  const Plan plan = plan_family({1, DType::uint32}, space, kCudaTuning);
  ASSERT_EQ(plan.launches.size(), 1U);
  const auto& tiling = std::get<Tiling>(plan.launches[0].shape);
  EXPECT_EQ(tiling.across.stride[0], 1);
  EXPECT_EQ(tiling.along.stride[3], 1);
  EXPECT_GE(sizeof(uint32_t) << tiling.size.column_lanes_log2, 32U);
}

TEST(Plans, ThinAndWideArraysFillAGpuAsSquareOnesDo) {
  constexpr int64_t kElements = 1 << 26;
  for (int64_t rows = 1; rows <= kElements; rows *= 4) {
    for (const int axis : {0, 1}) {
      SCOPED_TRACE(testing::Message() << rows << " rows, axis " << axis);
      const Plan sum = plan_sum(rows, kElements / rows, axis, kCudaTuning);
      EXPECT_GE(threads_in(sum.launches.front()), kCudaTuning.threads_to_fill);
      EXPECT_LE(sum.launches.size(), 3U);
      const Plan cumsum = plan_cumsum(rows, kElements / rows, axis, kCudaTuning);
      EXPECT_GE(threads_in(cumsum.launches.back()), kCudaTuning.threads_to_fill / 8);
    }
  }
}

TEST(Plans, ASmallReductionOrScanIsOneLaunch) {
  for (const int axis : {0, 1}) {
    EXPECT_EQ(plan_sum(1000, 1000, axis, kCudaTuning).launches.size(), 1U);
    EXPECT_EQ(plan_cumsum(1000, 1000, axis, kCudaTuning).launches.size(), 1U);
  }
}

TEST(Plans, AScanOfALargeSquareReadsItOnce) {
  for (const int axis : {0, 1}) {
    EXPECT_EQ(plan_cumsum(8192, 8192, axis, kCudaTuning).launches.size(), 1U);
    EXPECT_EQ(plan_cumsum(8191, 8193, axis, kCudaTuning).launches.size(), 1U);
  }
}

TEST(Plans, KernelsExistAndGroupsKeepToALoweredLimit) {
  for (const Tuning* original : kTunings) {
    for (const uint32_t limit : {32, 128, 256}) {
      Tuning tuning = *original;
      tuning.group_size = limit;
      std::vector<Plan> plans = {plan_cumsum(1 << 20, 7, 0, tuning),
                                 plan_cumsum(7, 1 << 20, 1, tuning)};
      for (size_t i = 1; i < kDTypeCount; ++i) {
        const auto dtype = static_cast<DType>(i);
        plans.push_back(plan_sum(1 << 20, 7, 0, tuning, dtype));
        plans.push_back(plan_sum(7, 1 << 20, 1, tuning, dtype));
        for (const int64_t m : {1, 4, 100, 5000})
          plans.push_back(plan_product(m, m, 9, dtype, tuning));
      }
      for (const Plan& plan : plans) {
        for (const Launch& launch : plan.launches) {
          EXPECT_NO_THROW(builtin_library().outline(find_device(DeviceKind::cpu), launch.kernel));
          EXPECT_LE(launch.group_size, limit) << launch.kernel;
        }
      }
    }
  }
}

TEST(Plans, EachDeviceGetsItsOwnMatrixProduct) {
  const auto kernel = [](int64_t m, int64_t k, const Tuning& tuning) {
    return plan_product(m, m, k, DType::float32, tuning).launches.front().kernel;
  };
  EXPECT_EQ(kernel(4096, 4096, kMetalTuning), "matmul_simdgroup_shallow_float32");
  EXPECT_EQ(kernel(4096, 4096, kCudaTuning), "matmul_tensor_tall_float32");
  EXPECT_EQ(kernel(4096, 4096, without_tensors(kCudaTuning)), "matmul_large_float32");
  EXPECT_EQ(kernel(256, 256, without_tensors(kCudaTuning)), "matmul_small_float32");
  EXPECT_EQ(kernel(4096, 4096, kCpuTuning), "matmul_tensor_serial_float32");
  EXPECT_EQ(kernel(64, 1 << 16, without_tensors(kCudaTuning)), "matmul_small_float32");
  EXPECT_TRUE(kernel(4, 1 << 20, kCudaTuning).starts_with("dot_float32"));
}

TEST(Plans, ATensorTileSuitsItsShapeAndFewTilesAreSplit) {
  const auto kernels = [](int64_t m, int64_t k, int64_t n, DType dtype) {
    const Plan plan = plan_product(m, n, k, dtype, kCudaTuning);
    return plan.launches.front().kernel + (plan.launches.size() > 1 ? " in parts" : "");
  };
  EXPECT_EQ(kernels(4096, 4096, 4096, DType::float16), "matmul_tensor_large_float16");
  EXPECT_EQ(kernels(8192, 64, 8192, DType::bfloat16), "matmul_tensor_medium_bfloat16");
  EXPECT_EQ(kernels(200, 768, 2304, DType::float16), "matmul_tensor_float16");
  EXPECT_EQ(kernels(64, 65536, 64, DType::float16), "matmul_tensor_float16 in parts");
  EXPECT_EQ(kernels(5, 768, 50000, DType::float32), "matmul_tensor_thin_float32");
}

TEST(Plans, ApplesSimdgroupTileIsHalfAsDeepAsNvidias) {
  const auto kernel = [](const Tuning& tuning) {
    return plan_product(256, 256, 256, DType::float16, tuning).launches.front().kernel;
  };
  EXPECT_EQ(kernel(kMetalTuning), "matmul_simdgroup_shallow_float16");
  EXPECT_EQ(ShallowSimdgroupTile::depth, 16);
  EXPECT_EQ(kernel(without_tensors(kCudaTuning)), "matmul_simdgroup_float16");
  EXPECT_EQ(SimdgroupTile::depth, 32);
}

}  // namespace
}  // namespace mk
