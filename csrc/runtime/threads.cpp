#include "runtime/threads.h"

#include <atomic>
#include <charconv>
#include <cstdlib>
#include <string_view>

#include "runtime/errors.h"

namespace mk {
namespace {

constexpr int64_t kMaxThreads = 1024;

std::atomic<unsigned> chosen = 0;

unsigned default_count(unsigned cores) {
  const char* setting = std::getenv("METAL_KERNELS_NUM_THREADS");
  if (!setting || !*setting) return cores;
  const std::string_view digits = setting;
  int64_t count = 0;
  const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), count);
  if (parsed.ptr != digits.data() + digits.size() || count < 1 || count > kMaxThreads) {
    throw ValueError(
        text("METAL_KERNELS_NUM_THREADS is '", digits, "'; use a number from 1 to ", kMaxThreads));
  }
  return static_cast<unsigned>(count);
}

}  // namespace

unsigned num_threads(unsigned cores) {
  if (chosen == 0) {
    unsigned unset = 0;
    chosen.compare_exchange_strong(unset, default_count(cores));
  }
  return chosen;
}

void set_num_threads(int64_t count) {
  if (count < 1 || count > kMaxThreads) {
    throw ValueError(text("set_num_threads: got ", count, "; use 1 to ", kMaxThreads));
  }
  chosen = static_cast<unsigned>(count);
}

}  // namespace mk
