#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/backend.h"
#include "runtime/library.h"
#include "stand_in.h"

/// kernels/plain.metal and kernels/grouped.metal, with a metallib.
extern "C" const MkBundle mk_bundle_probes;
/// kernels/lone.metal, built with fast math and no Metal toolchain.
extern "C" const MkBundle mk_bundle_lone;

using Census = std::map<std::string, long>;
using Numbers = std::vector<uint32_t>;
using stand_in::counters;
using stand_in::settings;

constexpr unsigned kShared = 0;
constexpr unsigned kManaged = 1;
constexpr unsigned kPrivate = 2;

template <typename... Parts>
testing::AssertionResult says(const std::string& message, const Parts&... parts) {
  if ((... && (message.find(parts) != std::string::npos))) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the message is: " << message;
}

/// Whether `call` throws `Error`, with each of `parts` in its message.
template <typename Error, typename Call, typename... Parts>
testing::AssertionResult raises(const Call& call, const Parts&... parts) {
  try {
    call();
  } catch (const Error& error) {
    return says(error.what(), parts...);
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

/// Starts from the default settings, and fails if any object outlives the test.
class StandInTest : public testing::Test {
 protected:
  void SetUp() override { stand_in::reset(); }
  void TearDown() override { EXPECT_EQ(stand_in::live_objects(), Census{}); }
};

/// Opens the Metal back end on first use, so that a test can change settings and `bundle` first.
class BackEndTest : public StandInTest {
 protected:
  void TearDown() override;

  mk::Device& device();
  const mk::Kernel& kernel(const char* name);
  void close_library() { library_.reset(); }

  mk::BufferPtr upload(const Numbers& values);
  Numbers download(const mk::BufferPtr& buffer, size_t count);
  /// Another library's buffer, adopted.
  mk::BufferPtr adopt(const void* bytes, size_t size, unsigned storage);

  void add(const mk::BufferPtr& values, uint32_t count, uint32_t amount, uint64_t work = 0);
  void twice(const mk::BufferPtr& values, uint32_t count);
  /// Fails unless `add` gives the right result.
  void expect_device_works();

  MkBundle bundle = mk_bundle_probes;

 private:
  std::unique_ptr<mk::Device> device_;
  std::unique_ptr<mk::Library> library_;
};

/// Zeroed pages that are unmapped with the last copy of the result.
std::shared_ptr<uint32_t> map_pages(size_t count = 1);
