// The CPU back end's scheduling, with entry points written by hand.
#include <gtest/gtest.h>

#include <cstring>
#include <numeric>

#include "backends/cpu/group_runner.h"
#include "backends/cpu/thread_pool.h"
#include "runtime/errors.h"
#include "runtime/interrupt.h"

namespace mk::cpu {
namespace {

/// Runs a cooperative entry over `grid`, and returns the number that each thread left.
std::vector<unsigned> run_entry(MkCpuEntry entry, const Grid& grid) {
  std::vector<unsigned> results(grid.threads[0]);
  const MkKernel signature{"test", nullptr, 0, 0, true, entry, ""};
  const std::array<void*, 1> addresses = {results.data()};
  std::make_unique<GroupRunner>()->run({signature, entry, grid, {}, addresses}, 0,
                                       grid.groups()[0]);
  return results;
}

unsigned& result_of(MkGroup* group, unsigned index) {
  auto* results = static_cast<unsigned*>(group->arguments[0]);
  return results[group->position[0] * group->dispatch_size[0] + index];
}

TEST(Groups, ABarrierOrdersThreadgroupMemoryAndTheEdgeGroupShrinks) {
  const auto reverse = [](MkGroup* group, unsigned index, unsigned) {
    auto* shared = static_cast<unsigned*>(group->threadgroup_variable(group, 0, 400, 4));
    shared[index] = index;
    group->barrier(group);
    result_of(group, index) = shared[group->size[0] - 1 - index];
  };
  const std::vector<unsigned> results = run_entry(reverse, {{140, 1, 1}, {100, 1, 1}});
  for (unsigned i = 0; i < 140; ++i) EXPECT_EQ(results[i], (i < 100 ? 99 : 139) - i);
}

TEST(Groups, LanesUnderABranchMeetFirstAndThenRejoinTheRest) {
  const auto branch = [](MkGroup* group, unsigned index, unsigned) {
    const unsigned inside = index % 2 ? group->simd_exchange(group, 1, &index, 4).active : 0;
    const unsigned after = group->simd_exchange(group, 2, &index, 4).active;
    result_of(group, index) = inside ^ after;
  };
  const std::vector<unsigned> results = run_entry(branch, {{36, 1, 1}, {36, 1, 1}});
  EXPECT_EQ(results[0], 0xffffffffU);
  EXPECT_EQ(results[1], 0x55555555U);
  EXPECT_EQ(results[32], 0xfU);
  EXPECT_EQ(results[33], 0x5U);
}

TEST(Groups, ThreadsThatHaveReturnedDoNotHoldUpABarrier) {
  const auto leave = [](MkGroup* group, unsigned index, unsigned) {
    if (index >= 3) return;
    group->barrier(group);
    result_of(group, index) = 1;
  };
  const std::vector<unsigned> results = run_entry(leave, {{64, 1, 1}, {64, 1, 1}});
  EXPECT_EQ(std::accumulate(results.begin(), results.end(), 0U), 3U);
}

TEST(Groups, TooMuchThreadgroupMemoryIsAnErrorEvenOnAFiber) {
  const auto greedy = [](MkGroup* group, unsigned, unsigned) {
    group->threadgroup_variable(group, 0, kMaxThreadgroupMemory + 1, 4);
  };
  EXPECT_THROW(run_entry(greedy, {{2, 1, 1}, {2, 1, 1}}), ValueError);
}

TEST(Helpers, EachNumberIsVisitedOnceWhileCallersRace) {
  ThreadPool pool;
  const auto caller = [&] {
    for (const uint64_t count : {1, 2, 63, 1000, 4097}) {
      std::vector<int> visits(count);
      pool.run(count, 3, [&](uint64_t first, uint64_t last) {
        for (uint64_t i = first; i < last; ++i) ++visits[i];
      });
      EXPECT_EQ(visits, std::vector<int>(count, 1));
    }
  };
  std::vector<std::thread> callers(4);
  for (std::thread& thread : callers) thread = std::thread(caller);
  for (std::thread& thread : callers) thread.join();
}

TEST(Helpers, AnInterruptStopsEndlessWorkOnEveryThread) {
  ThreadPool pool;
  set_interrupt_check([] { throw DeviceError("interrupted"); });
  for (const unsigned threads : {1U, 4U}) {
    EXPECT_THROW(pool.run(uint64_t{1} << 60U, threads, [](uint64_t, uint64_t) {}), DeviceError);
  }
  {
    const Uninterruptible uninterruptible;
    EXPECT_NO_THROW(check_interrupt());
  }
  set_interrupt_check(nullptr);
}

TEST(Helpers, AnExceptionReachesTheCallerAndThePoolLivesOn) {
  ThreadPool pool;
  const auto fail_late = [](uint64_t, uint64_t last) {
    if (last == 500) throw DeviceError("planted");
  };
  EXPECT_THROW(pool.run(500, 4, fail_late), DeviceError);
  std::atomic<uint64_t> visited = 0;
  pool.run(500, 4, [&](uint64_t first, uint64_t last) { visited += last - first; });
  EXPECT_EQ(visited, 500U);
}

}  // namespace
}  // namespace mk::cpu
