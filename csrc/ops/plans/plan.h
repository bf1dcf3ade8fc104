// A plan is the launches that an op needs. Plans are pure functions of shapes and tunings.
#pragma once

#include <array>
#include <string>
#include <variant>
#include <vector>

#include "metal/shapes.h"
#include "ops/dtype.h"
#include "ops/tunings.h"

namespace mk {

/// Names a buffer: kFirst, kSecond or kOutput for the op's own, then the following.
using Slot = size_t;
/// The device's notice board (see metal/blocks/line.h). It also stands in for an unused input.
constexpr Slot kBoard = kOperands;
constexpr Slot kFirstTemporary = kBoard + 1;

using Slots = std::array<Slot, kOperands>;
using Origins = std::array<int64_t, kOperands>;
using Axes = std::vector<Axis>;

struct Launch {
  std::string kernel;
  Slots slots;
  std::variant<Sweep, Product> shape;
  uint64_t groups;
  uint32_t group_size;
  uint64_t work_per_group;  ///< In bytes moved, or their equal in arithmetic.
};

struct Plan {
  std::vector<Launch> launches;
  std::vector<size_t> temporaries;  ///< Sizes in bytes.

  Slot add_temporary(size_t bytes) {
    temporaries.push_back(bytes);
    return kFirstTemporary + temporaries.size() - 1;
  }
};

/// Some axes, and where each operand's element 0 is.
struct Space {
  Slots slots;
  Origins origins;
  Axes axes;
};

/// "sum" and float32 give "sum_float32".
std::string kernel_name(std::string_view family, DType dtype);

constexpr uint64_t divide_up(uint64_t a, uint64_t b) { return a / b + (a % b != 0 ? 1 : 0); }

/// The product of the extents.
uint64_t count_of(const Axes& axes);

/// How far apart an operand's neighbours lie along an axis. Not moving at all counts as farthest.
uint64_t spacing(const Axis& axis, size_t operand);

/// Drops axes of extent 1, sorts the rest nearest first for `operand`, and merges those that every
/// operand steps through as one.
Axes simplify(Axes axes, size_t operand);

/// Removes and returns an axis; one of extent 1 if there are none.
Axis take_axis(Axes& axes, size_t index = 0);

Layout layout_of(const Origins& origins, const Axes& axes);

}  // namespace mk
