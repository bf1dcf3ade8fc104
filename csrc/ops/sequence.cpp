#include "ops/sequence.h"

#include <algorithm>

#include "runtime/errors.h"
#include "runtime/interrupt.h"

namespace mk {

Sequence::Sequence(size_t inputs, std::vector<Step> steps, std::vector<Read> results)
    : inputs_(inputs), steps_(std::move(steps)), results_(std::move(results)), last_steps_(inputs) {
  for (size_t i = 0; i < steps_.size(); ++i) {
    for (const Read& read : steps_[i].reads) last_steps_.at(read.value) = i;
    last_steps_.resize(last_steps_.size() + steps_[i].results, i);
  }
  for (const Read& read : results_) last_steps_.at(read.value) = steps_.size();
  ends_in_result_ = !steps_.empty() && steps_.back().results == 1 && results_.size() == 1 &&
                    !results_[0].view && results_[0].value == last_steps_.size() - 1;
}

std::vector<Array> Sequence::run(std::span<const Array* const> inputs, const Array* out) const {
  if (inputs.size() != inputs_)
    throw ValueError("a fused function was given the wrong number of arrays");
  std::vector<Array> made, views;
  std::vector<const Array*> operands;
  using Clock = InterruptTimer::Clock;
  // Each step may be too short to check by itself.
  InterruptTimer timer(steps_.size() > 1 ? Clock::now() : Clock::time_point());
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (i > 0) timer.poll(Clock::now());
    const Step& step = steps_[i];
    operands.clear();
    operands.reserve(step.reads.size());
    for (const auto& [value, view] : step.reads) {
      const Array& whole = value < inputs_ ? *inputs[value] : made[value - inputs_];
      if (view) views.reserve(step.reads.size());  // So that none of them moves.
      operands.push_back(view ? &views.emplace_back(view->of(whole)) : &whole);
    }
    std::vector<Array> results =
        step.run(operands, ends_in_result_ && i + 1 == steps_.size() ? out : nullptr);
    if (results.size() != step.results)
      throw ValueError("an op gave other results than it did when it was traced");
    views.clear();
    for (const Read& read : step.reads) {
      if (read.value >= inputs_ && last_steps_[read.value] == i) made[read.value - inputs_] = {};
    }
    if (made.empty()) {
      made = std::move(results);
    } else {
      made.reserve(last_steps_.size() - inputs_);
      std::ranges::move(results, std::back_inserter(made));
    }
  }
  return made;
}

}  // namespace mk
