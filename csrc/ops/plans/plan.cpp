#include "ops/plans/plan.h"

#include <algorithm>
#include <cstdlib>

#include "runtime/errors.h"

namespace mk {
namespace {

bool continues(const Axis& inner, const Axis& outer) {
  for (size_t operand = 0; operand < kOperands; ++operand) {
    if (outer.stride[operand] != inner.stride[operand] * static_cast<int64_t>(inner.extent)) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::string kernel_name(std::string_view family, DType dtype) {
  return std::string(family).append("_").append(name_of(dtype));
}

uint64_t count_of(const Axes& axes) {
  uint64_t count = 1;
  for (const Axis& axis : axes) count *= axis.extent;
  return count;
}

uint64_t spacing(const Axis& axis, size_t operand) {
  return axis.stride[operand] == 0 ? kNoLimit : std::abs(axis.stride[operand]);
}

Axes simplify(Axes axes, size_t operand) {
  std::erase_if(axes, [](const Axis& axis) { return axis.extent == 1; });
  if (axes.size() < 2) return axes;
  if (count_of(axes) == 0) return {Axis{}};
  std::ranges::sort(axes, {}, [&](const Axis& axis) {
    return std::array{spacing(axis, operand), spacing(axis, kSecond), spacing(axis, kOutput)};
  });
  size_t last = 0;
  for (size_t i = 1; i < axes.size(); ++i) {
    if (continues(axes[last], axes[i])) {
      axes[last].extent *= axes[i].extent;
    } else {
      axes[++last] = axes[i];
    }
  }
  axes.resize(last + 1);
  return axes;
}

Axis take_axis(Axes& axes, size_t index) {
  if (axes.empty()) return {1, {}};
  const Axis axis = axes[index];
  axes.erase(axes.begin() + static_cast<ptrdiff_t>(index));
  return axis;
}

Layout layout_of(const Origins& origins, const Axes& axes) {
  if (axes.size() > kMaxAxes) {
    throw ValueError(text("these arrays have ", axes.size(), " axes that do not merge, and ",
                          int{kMaxAxes}, " is the most; make them contiguous first"));
  }
  Layout layout{};
  std::ranges::copy(origins, layout.origin);
  std::ranges::copy(axes, layout.axes);
  return layout;
}

}  // namespace mk
