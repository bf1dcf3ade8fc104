#include "ops/formula.h"

#include <algorithm>

#include "ops/plans/map.h"
#include "ops/plans/scan.h"
#include "runtime/errors.h"
#include "runtime/fork.h"

namespace mk {
namespace {

void check_reach(const Array& array, const Dims& shape, const Formula::Placement& placement) {
  const Reach reach = reach_of(shape, placement.strides);
  const int64_t lowest = array.offset + placement.offset + reach.lowest;
  const auto capacity = static_cast<int64_t>(array.buffer->size() / size_of(array.dtype));
  if (reach.count > 0 && (lowest < 0 || lowest + reach.count > capacity)) {
    throw ValueError("a generated kernel was given an array that it was not made for");
  }
}

}  // namespace

Formula::Formula(Device& device, Description description, Generator generate)
    : device_(device),
      description_(std::move(description)),
      generate_(std::move(generate)),
      input_count_(description_.inputs.size() + (description_.kind == Kind::scan ? 1 : 0)) {
  if (input_count_ + description_.outputs.size() > kMaxOperands) {
    throw ValueError(text("a kernel takes at most ", int{kMaxOperands}, " arrays"));
  }
  for (size_t i = 0; i < description_.shape.size(); ++i) {
    Axis axis{static_cast<uint64_t>(description_.shape[i]), {}};
    const auto stride_of = [&](const Placement& placement) { return placement.strides.at(i); };
    std::ranges::transform(description_.inputs, axis.stride, stride_of);
    std::ranges::transform(description_.outputs, axis.stride + input_count_, stride_of);
    (std::ranges::count(description_.axes, i) > 0 ? folded_ : kept_).push_back(axis);
  }
}

Plan Formula::plan(const Bindings& bindings, const Tuning& tuning) const {
  const size_t element = description_.element_size, accumulator = description_.accumulator_size;
  const Space kept{bindings, kept_};
  const Fold fold{{"fold", element, accumulator, {}, description_.inputs.size()},
                  {"fold", accumulator, accumulator, {}, 1},
                  kFormatAccumulator};
  switch (description_.kind) {
    case Kind::fold: return plan_fold(fold, kept, folded_, tuning);
    case Kind::scan: return plan_scan({fold, element}, kept, folded_.at(0), tuning);
    case Kind::whole_rows: {
      Axes row = simplify(folded_, kFirst);
      if (row.size() > 1) throw ValueError("the axes of a row must merge into one");
      return plan_whole_rows({"whole_rows", element, accumulator}, kept, take_axis(row), tuning);
    }
    case Kind::map: break;
  }
  const std::string suffix = tuning.serial ? "_serial" : "";
  return plan_map({.kernel = "map_rows" + suffix,
                   .element_size = element,
                   .transposing_kernel = "map_columns" + suffix,
                   .is_costly = true},
                  kept, tuning);
}

KernelRequest Formula::request_for(const Launch& launch) const {
  const Bindings& bindings = launch.bindings;
  KernelRequest request{launch.kernel, bindings.slots[kFirst] >= kFirstTemporary,
                        bindings.slots[bindings.first_output()] >= kFirstTemporary, 0};
  const auto& tiling = std::get<Tiling>(launch.shape);
  const bool goes_across = description_.kind != Kind::map && tiling.across.extent > 1;
  const Axis& nearest = goes_across ? tiling.across : tiling.along;
  // An axis of one element has no strides to speak of, so it need not have a kernel of its own.
  if (request.reads_partials || nearest.extent <= 1) return request;
  for (size_t i = 0; i < description_.inputs.size(); ++i) {
    if (nearest.stride[i] == 0) request.repeated |= 1U << i;
  }
  return request;
}

std::vector<KernelRequest> Formula::requests() const {
  std::vector<KernelRequest> requests;
  const Bindings bindings{input_count_, description_.outputs.size()};
  for (const Launch& launch : plan(bindings, tuning_for(device_)).launches) {
    requests.push_back(request_for(launch));
  }
  return requests;
}

const Kernel& Formula::kernel_for(Device& device, const Launch& launch) {
  const KernelRequest request = request_for(launch);
  {
    const ForkSafeLock lock(mutex_);
    const auto found = kernels_.find(request);
    if (found != kernels_.end()) return *found->second;
  }
  Library& library = generate_(device, request);  // Takes the caller's locks, so not under ours.
  const Kernel& kernel = library.kernel(device, library.outlines(device).at(0)->name);
  const ForkSafeLock lock(mutex_);
  kernels_[request] = &kernel;
  return kernel;
}

std::span<const std::byte> Formula::parameters() const {
  return std::as_bytes(std::span(description_.parameters));
}

bool Formula::can_write(const Array& out, std::span<const Array* const> inputs) const {
  if (description_.results.size() != 1) return false;
  const NewArray& result = description_.results[0];
  return out.writable && out.dtype == result.dtype && out.shape == result.shape &&
         out.strides == result.strides && std::ranges::none_of(inputs, [&](const Array* input) {
           return share_memory(*input, out);
         });
}

std::vector<Array> Formula::run(std::span<const Array* const> inputs, const Array* out) {
  if (inputs.size() != description_.inputs.size())
    throw ValueError("a generated kernel was given the wrong number of arrays");
  std::vector<Array> results;
  if (out && can_write(*out, inputs)) {
    results.push_back(*out);
  } else {
    for (const auto& [dtype, shape, strides] : description_.results) {
      results.push_back(empty(device_, dtype, shape));
      results.back().strides = strides;
    }
  }

  Operands operands{input_count_, description_.outputs.size()};
  std::array<int64_t, kMaxOperands> offsets{};
  const auto bind = [&](size_t operand, const Array& array, const Placement& placement) {
    check_reach(array, description_.shape, placement);
    operands.arrays[operand] = &array;
    offsets[operand] = placement.offset;
  };
  for (size_t i = 0; i < inputs.size(); ++i) bind(i, *inputs[i], description_.inputs[i]);
  for (size_t i = 0; i < results.size(); ++i)
    bind(input_count_ + i, results[i], description_.outputs.at(i));
  Bindings bindings = space_of(operands).bindings;
  for (size_t i = 0; i < bindings.count(); ++i) bindings.origins[i] += offsets[i];
  execute(operands, [&](const Tuning& tuning) { return plan(bindings, tuning); }, *this);
  return results;
}

}  // namespace mk
