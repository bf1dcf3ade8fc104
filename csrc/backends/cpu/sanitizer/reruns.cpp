#include "backends/cpu/sanitizer/reruns.h"

namespace mk::cpu::sanitizer {
namespace {

// As floats: NaN, huge, hugely negative and zero. Hardly any arithmetic treats all four alike.
constexpr std::array<int, 4> kGarbage = {0xff, 0x7b, 0xfb, 0};

/// All that garbage must not change.
struct Outcome {
  std::string complaint;
  std::vector<size_t> results;

  bool operator==(const Outcome&) const = default;
};

/// A race is thrown at once, since it explains a read of what was not yet written.
Outcome outcome_of(Checker& checker, std::exception_ptr& failure) {
  try {
    checker.run();
  } catch (const Finding& finding) {
    if (finding.kind == "race" || checker.unwritten_reads().empty()) throw;
    failure = std::current_exception();
    return {finding.what(), {}};
  }
  return {"", checker.unwritten_reads().empty() ? std::vector<size_t>() : checker.hash_results()};
}

/// Of the reads that together change the outcome, the first that does so alone.
template <typename Rerun>
const Finding& culprit_among(const std::vector<Finding>& reads, const Rerun& outcome_with) {
  if (reads.size() == 1) return reads.front();
  const Outcome with_zeros = outcome_with(Garbage{0});
  for (const Finding& read : reads) {
    for (const int byte : kGarbage) {
      if (byte != 0 && outcome_with(Garbage{byte, read.code()}) != with_zeros) return read;
    }
  }
  return reads.front();
}

}  // namespace

void check_launch(Workspace& workspace, const Dispatch& dispatch, double time_limit) {
  Outcome first;
  std::vector<Finding> reads;
  std::exception_ptr failure;
  for (const int byte : kGarbage) {
    Checker checker(workspace, dispatch, time_limit, Garbage{byte});
    const Outcome outcome = outcome_of(checker, failure);
    if (byte == kGarbage.front()) {
      first = outcome;
      reads = checker.unwritten_reads();
    }
    if (outcome != first) break;
    if (!reads.empty() && byte != kGarbage.back()) continue;
    if (failure) std::rethrow_exception(failure);
    return checker.write_back();
  }
  throw Finding(culprit_among(reads, [&](Garbage garbage) {
    Checker checker(workspace, dispatch, time_limit, garbage);
    return outcome_of(checker, failure);
  }));
}

}  // namespace mk::cpu::sanitizer
