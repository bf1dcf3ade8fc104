// Covers a Metal grid with CUDA launches, whose blocks are all alike and limited in number.
#pragma once

#include <algorithm>

#include "runtime/kernel.h"

namespace mk::cuda {

constexpr Size3 kMaxBlocks = {0x7fffffff, 0xffff, 0xffff};

struct GridPart {
  Size3 first_group;
  Size3 groups;
  Size3 group_size;
};

/// Calls `visit` with parts that hold each of the grid's threads once.
template <size_t Axis = 0, typename Visit>
void for_each_part(const Grid& grid, const Visit& visit, GridPart part = {}) {
  if constexpr (Axis == 3) {
    visit(part);
  } else {
    const auto descend = [&](uint32_t first, uint32_t groups, uint32_t group_size) {
      part.first_group[Axis] = first;
      part.groups[Axis] = groups;
      part.group_size[Axis] = group_size;
      for_each_part<Axis + 1>(grid, visit, part);
    };
    const uint32_t whole = grid.threads[Axis] / grid.group_size[Axis];
    for (uint32_t first = 0, count = 0; first < whole; first += count) {
      count = std::min(whole - first, kMaxBlocks[Axis]);
      descend(first, count, grid.group_size[Axis]);
    }
    if (const uint32_t rest = grid.threads[Axis] % grid.group_size[Axis]) descend(whole, 1, rest);
  }
}

}  // namespace mk::cuda
