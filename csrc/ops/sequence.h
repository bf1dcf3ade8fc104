// The ops of a fused function, which then run one after another without Python between them.
#pragma once

#include <functional>
#include <span>

#include "ops/array.h"

namespace mk {

/// Its values are numbered: the inputs, and then the results of each step in turn.
class Sequence {
 public:
  struct Read {
    size_t value;
    std::optional<Selection> view;
  };
  /// It may write its only result to `out`, if there is one.
  using Op = std::function<std::vector<Array>(std::span<const Array* const>, const Array* out)>;
  struct Step {
    Op run;
    std::vector<Read> reads;
    size_t results;
  };

  Sequence(size_t inputs, std::vector<Step> steps, std::vector<Read> results);

  const std::vector<Read>& results() const { return results_; }

  /// Returns what the steps made. A value is freed after the last step that reads it, unless it is
  /// a result. If the last step makes the only result, it is offered `out`.
  std::vector<Array> run(std::span<const Array* const> inputs, const Array* out) const;

 private:
  size_t inputs_;
  std::vector<Step> steps_;
  std::vector<Read> results_;
  /// For each value, the step after which it is not needed.
  std::vector<size_t> last_steps_;
  bool ends_in_result_ = false;
};

}  // namespace mk
