#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "runtime/errors.h"
#include "runtime/library.h"

namespace mk {
namespace {

constexpr std::array<MkParameter, 3> kParameters = {{
    {"out", "device float4*", MkBinding::pointer, 0, 16, 16, true},
    {"count", "constant uint&", MkBinding::value, 1, 4, 4, false},
    {"scratch", "threadgroup float*", MkBinding::threadgroup, 0, 4, 4, true},
}};
constexpr MkKernel kFill = {"fill", kParameters.data(), kParameters.size(), 0, false, nullptr, ""};
constexpr MkKernelTable kTable = {&kFill, 1};
constexpr MkUnit kUnit = {"fill.metal", {}, &kTable, nullptr, nullptr, 0};
constexpr MkBundle kBundle = {kMkAbiVersion, "fills", 3, 1, false, {}, "", 0, "", &kUnit, 1};

/// Counts what reaches a back end, and has memory for only so many bytes.
class CountingDevice : public Device {
 public:
  CountingDevice()
      : Device({DeviceKind::cuda, 0, "counting", "", 1024, 1024, kMemory, 8 * kMemory}) {}
  CountingDevice(const CountingDevice&) = delete;
  CountingDevice& operator=(const CountingDevice&) = delete;
  ~CountingDevice() override { empty_cache(); }

  static constexpr size_t kMemory = 1 << 20;
  size_t used = 0;
  int allocations = 0, launches = 0;
  std::atomic<int> builds = 0;

 protected:
  struct Counted : Buffer {
    Counted(size_t& used, size_t size) : Buffer(nullptr, nullptr, size), used(used += size) {}
    ~Counted() override { used -= size(); }
    size_t& used;
  };
  struct SlowModule : Module {
    explicit SlowModule(std::atomic<int>& builds) : builds(builds) {}
    std::unique_ptr<Kernel> build(unsigned, unsigned) override {
      ++builds;
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      return std::make_unique<Kernel>(kFill, 896, 512);
    }
    std::atomic<int>& builds;
  };

  std::unique_ptr<Buffer> do_allocate(size_t size) override {
    if (used + size > kMemory) return nullptr;
    ++allocations;
    return std::make_unique<Counted>(used, size);
  }
  std::unique_ptr<Buffer> do_borrow_host(void*, size_t, Owner) override { return nullptr; }
  std::unique_ptr<Buffer> do_adopt(void*, size_t, Owner) override { return nullptr; }
  void do_write(const BufferPtr&, size_t, const void*, size_t) override {}
  void do_read(const BufferPtr&, size_t, void*, size_t) override {}
  std::unique_ptr<Module> do_load(const MkBundle&) override {
    return std::make_unique<SlowModule>(builds);
  }
  void do_launch(const Kernel&, const Grid&, std::span<const Argument>, uint64_t) override {
    ++launches;
  }
  void do_synchronize() override {}
};

TEST(Memory, SizeClassesWasteAtMostAnEighth) {
  for (size_t size = 2048; size < size_t{1} << 40; size += size / 7) {
    EXPECT_GE(Pool::size_class(size), size);
    EXPECT_LE(Pool::size_class(size), size + size / 8);
  }
}

TEST(Memory, ThePoolDropsTheLongestIdleBuffersFirst) {
  Pool pool(1000);
  for (const size_t size : {300, 400, 300, 200}) {
    pool.give(std::make_unique<Buffer>(nullptr, nullptr, size));
  }
  EXPECT_EQ(pool.idle_bytes(), 900U);
  EXPECT_TRUE(pool.take(300));
  EXPECT_FALSE(pool.take(300));
}

TEST(Memory, RacingThreadsLoseNoBufferOfThePool) {
  Pool pool(1 << 20);
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      pool.give(std::make_unique<Buffer>(nullptr, nullptr, 256));
      for (int turn = 0; turn < 1000; ++turn) pool.give(pool.take(256));
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(pool.idle_bytes(), threads.size() * 256);
}

TEST(Memory, BuffersAreReusedUnlessExportedAndGiveWayUnderPressure) {
  CountingDevice device;
  device.allocate(600'000);
  device.allocate(600'001)->mark_exported();
  EXPECT_EQ(device.allocations, 1);
  EXPECT_EQ(device.used, 0U);
  device.allocate(600'000);
  const BufferPtr kept = device.allocate(700'000);
  EXPECT_THROW(device.allocate(600'000), MemoryError);
  EXPECT_TRUE(device.allocate(1000));
}

TEST(Libraries, RacingThreadsBuildAKernelOnce) {
  CountingDevice device;
  Library library(kBundle);
  std::vector<std::thread> threads(8);
  for (std::thread& thread : threads) thread = std::thread([&] { library.kernel(device, "fill"); });
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(device.builds, 1);
  EXPECT_THROW(library.kernel(device, "empty"), LibraryError);
}

TEST(Libraries, ANewerAbiIsRefused) {
  MkBundle newer = kBundle;
  ++newer.abi_version;
  EXPECT_THROW(Library{newer}, LibraryError);
}

TEST(Launches, OnlyWholeAndLegalOnesReachTheBackEnd) {
  CountingDevice device;
  const Kernel kernel(kFill, 896, 512);
  const uint32_t count = 1;
  const BufferPtr buffer = device.allocate(256);
  const std::array good = {Argument::of_buffer(buffer), Argument::of_bytes(&count, 4),
                           Argument::of_threadgroup_memory(512)};
  const auto launch_with = [&](size_t position, const Argument& argument) {
    auto arguments = good;
    arguments[position] = argument;
    device.launch(kernel, {}, arguments);
  };
  EXPECT_THROW(launch_with(0, Argument::of_buffer(buffer, 4)), ValueError);
  EXPECT_THROW(launch_with(0, Argument::of_buffer(buffer, 256)), ValueError);
  EXPECT_THROW(launch_with(0, Argument::of_bytes(&count, 16)), ValueError);
  EXPECT_THROW(launch_with(1, Argument::of_bytes(&count, 2)), ValueError);
  EXPECT_THROW(launch_with(2, Argument::of_threadgroup_memory(513)), ValueError);
  EXPECT_THROW(device.launch(kernel, {}, std::span(good).first(2)), TypeError);
  EXPECT_THROW(device.launch(kernel, {{1024, 1, 1}, {1024, 1, 1}}, good), ValueError);
  device.launch(kernel, {{5, 0, 1}, {1, 1, 1}}, good);
  EXPECT_EQ(device.launches, 0);
  device.launch(kernel, {{896, 1, 1}, {896, 1, 1}}, good);
  EXPECT_EQ(device.launches, 1);
}

TEST(Fork, AChildNeverInheritsAHeldLock) {
  std::mutex mutex;
  std::atomic<bool> held = false;
  std::thread holder([&] {
    const ForkSafeLock lock(mutex);
    held = true;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  });
  while (!held) std::this_thread::yield();
  if (fork() == 0) _exit(mutex.try_lock() ? 0 : 1);
  int status = -1;
  wait(&status);
  holder.join();
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace mk
