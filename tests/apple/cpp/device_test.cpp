// Finding the GPU, its memory, and fork.
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <numeric>

#include "fixture.h"

namespace {

class Discovery : public BackEndTest {
 protected:
  static void expect_missing(const char* cause) {
    const mk::Discovery found = mk::discover_metal();
    EXPECT_TRUE(found.devices.empty());
    EXPECT_TRUE(says(found.why_missing, cause, "device=\"cpu\""));
  }
};

TEST_F(Discovery, ReportsTheLimits) {
  const mk::DeviceInfo& info = device().info();
  EXPECT_EQ(device().label(), "metal");
  EXPECT_TRUE(says(info.details, "Apple7 family, macOS Version"));
  EXPECT_EQ(info.max_group_size, 1024);
  EXPECT_EQ(info.max_threadgroup_memory, 32768);
  EXPECT_EQ(info.max_buffer_size, settings.memory_size / 2);
  EXPECT_TRUE(info.has_simdgroup_matrix);
}

TEST_F(Discovery, SaysThatThereIsNoGpu) {
  settings.no_device = 1;
  expect_missing("finds no GPU");
}

TEST_F(Discovery, RefusesAGpuWithItsOwnMemory) {
  settings.discrete_gpu = 1;
  expect_missing("does not share the host's memory");
}

TEST_F(Discovery, SaysThatThereIsNoQueue) {
  settings.refuse_queue = 1;
  expect_missing("command queue");
}

TEST_F(Discovery, FallsBackOnTheDefaultDevice) {
  settings.unlisted_device = 1;
  expect_device_works();
}

TEST_F(Discovery, TheVirtualGpuRunsAllButMatrixKernels) {
  settings.virtual_gpu = 1;
  EXPECT_FALSE(device().info().has_simdgroup_matrix);
  EXPECT_TRUE(raises<mk::CompileError>([&] { kernel("matmul_simdgroup_token"); }, "virtual GPU",
                                       "not supported"));
  expect_device_works();
}

using Memory = BackEndTest;

TEST_F(Memory, AnEmptyArrayGetsARealBuffer) { EXPECT_NE(device().allocate(0)->handle(), nullptr); }

TEST_F(Memory, ThePoolGivesWayWhenAnAllocationFails) {
  device().allocate(1U << 20U);
  ASSERT_GT(device().cached_bytes(), 0);
  settings.failing_allocations = 1;
  const mk::BufferPtr small = device().allocate(256);
  EXPECT_EQ(counters.allocated_bytes, 256);
}

TEST_F(Memory, RunningOutIsAnErrorThatTheDeviceSurvives) {
  settings.failing_allocations = 2;
  EXPECT_TRUE(raises<mk::MemoryError>([&] { device().allocate(256); }, "out of memory"));
  expect_device_works();
}

TEST_F(Memory, AllocationStopsBeforeTheMacWouldStall) {
  settings.memory_size = 3U << 20U;
  const std::array held = {device().allocate(1U << 20U), device().allocate(1U << 20U),
                           device().allocate(1U << 20U)};
  EXPECT_THROW(device().allocate(1U << 20U), mk::MemoryError);
}

TEST_F(Memory, AlignedHostMemoryIsUsedWhereItLies) {
  const auto pages = map_pages();
  add(device().borrow_host(pages.get(), 12, pages), 3, 7);
  device().synchronize();
  EXPECT_EQ(Numbers(pages.get(), pages.get() + 4), (Numbers{7, 7, 7, 0}));
}

TEST_F(Memory, OtherHostMemoryIsLeftToBeCopied) {
  settings.memory_size = 4L * getpagesize();
  const auto pages = map_pages(3);
  EXPECT_EQ(device().borrow_host(pages.get() + 4, 12, pages), nullptr);
  EXPECT_EQ(device().borrow_host(pages.get(), 2UL * getpagesize() + 1, pages), nullptr);
  settings.refuse_no_copy = 1;
  EXPECT_EQ(device().borrow_host(pages.get(), 12, pages), nullptr);
  EXPECT_EQ(pages.use_count(), 1);
}

TEST_F(Memory, UnusableForeignBuffersAreRefused) {
  const std::array<char, 8> bytes = {};
  const mk::Owner here(stand_in::new_foreign_buffer(&bytes, 8, kShared, false), stand_in::release);
  const mk::Owner there(stand_in::new_foreign_buffer(&bytes, 8, kShared, true), stand_in::release);
  EXPECT_TRUE(
      raises<mk::ValueError>([&] { device().adopt(here.get(), 9, here); }, "9 bytes", "only 8"));
  EXPECT_TRUE(
      raises<mk::ValueError>([&] { device().adopt(there.get(), 8, there); }, "GPU 2", "GPU 1"));
  EXPECT_TRUE(raises<mk::ValueError>([&] { device().adopt(nullptr, 8, nullptr); }, "no buffer"));
}

class Foreign : public BackEndTest, public testing::WithParamInterface<unsigned> {};
INSTANTIATE_TEST_SUITE_P(Storage, Foreign, testing::Values(kShared, kManaged, kPrivate));

TEST_P(Foreign, TransfersFollowLaunchesInOrder) {
  const Numbers start = {1, 2, 3};
  const mk::BufferPtr values = adopt(start.data(), 12, GetParam());
  EXPECT_EQ(values->host() != nullptr, GetParam() == kShared);
  twice(values, 3);
  add(values, 3, 1);
  const uint32_t middle = 50;
  device().write(values, 4, &middle, 4);
  twice(values, 3);
  EXPECT_EQ(download(values, 3), (Numbers{6, 100, 14}));
}

TEST_P(Foreign, AnyRangeOfBytesMovesAndSparesItsNeighbours) {
  std::string expected = "abcdefghijk";
  const mk::BufferPtr buffer = adopt(expected.data(), expected.size(), GetParam());
  char next = 0;
  for (size_t offset = 0; offset < expected.size(); ++offset) {
    for (size_t size = 1; offset + size <= expected.size(); ++size) {
      const std::string written(size, ++next);
      device().write(buffer, offset, written.data(), size);
      expected.replace(offset, size, written);
      std::string read(size, '?');
      device().read(buffer, offset, read.data(), size);
      ASSERT_EQ(read, written);
      ASSERT_EQ(std::memcmp(stand_in::memory_of(buffer->handle()), expected.data(), 11), 0);
    }
  }
}

TEST_F(Memory, ALargePrivateTransferIsMadeInParts) {
  Numbers values(17U << 20U);
  const size_t size = values.size() * sizeof(uint32_t);
  const mk::BufferPtr buffer = adopt(values.data(), size, kPrivate);
  std::iota(values.begin(), values.end(), 0);
  device().write(buffer, 0, values.data(), size);
  EXPECT_TRUE(download(buffer, values.size()) == values);
  EXPECT_EQ(counters.commits, 4);
}

using Fork = BackEndTest;

TEST_F(Fork, AChildIsToldToSpawnAndReleasesNothing) {
  mk::BufferPtr values = upload({1});
  add(values, 1, 1);
  add(values, 1, 1);
  const pid_t child = fork();
  if (child == 0) {
    const auto refused = [](auto call) -> bool { return raises<mk::DeviceError>(call, "spawn"); };
    const bool right = refused([&] { device().synchronize(); }) &&
                       refused([&] { add(values, 1, 1); }) && refused([&] { upload({1}); });
    values.reset();
    close_library();
    _exit(right ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(download(values, 1), Numbers{3});
}

}  // namespace
