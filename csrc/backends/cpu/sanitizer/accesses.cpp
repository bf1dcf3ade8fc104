// The checks on each load and store.
#include <algorithm>
#include <cstring>

#include "backends/cpu/sanitizer/checker.h"

namespace mk::cpu::sanitizer {
namespace {

bool share_simd_group(unsigned a, unsigned b) { return a / kMkSimdWidth == b / kMkSimdWidth; }

}  // namespace

/// Whether a GPU too must have finished that access by now. Nothing orders two groups.
bool Checker::precedes(const Touch& touch) const {
  if (touch.time < group_start_) return false;
  if (touch.time < phase_start_ || touch.thread == thread_) return true;
  return share_simd_group(touch.thread, thread_) &&
         touch.time < std::min(met_at_[touch.thread], met_at_[thread_]);
}

void Checker::access(uintptr_t address, size_t size, MkAccess kind, void* code) {
  Region& region = workspace_.arena.region_at(address);
  const Touch now = touch(code);
  const bool writes = kind == MkAccess::write || kind == MkAccess::atomic_write;
  const bool atomic = kind == MkAccess::atomic_read || kind == MkAccess::atomic_write;
  const size_t offset = address - region.start();
  if (offset > region.size || size > region.size - offset) {
    return report_outside(region, address, size, writes, now);
  }
  if (!writes) {
    if (region.is_shared) read_shared(region, offset, size, atomic, now);
    return;
  }
  // Not at a read too, since a struct's copy calls both its hooks before it stores.
  settle_thread();
  if (region.is_shared) return write_shared(region, offset, size, atomic, now);
  if (!region.writable) return report_read_only(region, now);
  region.written = true;
  if (!atomic) write_buffer(region, offset, size, now);
}

void Checker::write_buffer(Region& region, size_t offset, size_t size, const Touch& now) {
  for (Touch& last : region.writes.cover(offset, size)) {
    if (last.time >= workspace_.checks.launch_start && !precedes(last)) {
      note_overwrite(region, offset, region.writes.cell_size(), last, now);
    }
    last = now;
    offset += region.writes.cell_size();
  }
  MkWindow& window = workspace_.checks.window_for(region.start());
  if (window.start != region.start()) return;
  window.writes = region.writes.cell_size() == 4 ? region.writes.data() : nullptr;
}

void Checker::read_shared(Region& region, size_t offset, size_t size, bool atomic,
                          const Touch& now) {
  const std::span<SharedCell> cells = region.cells.cover(offset, size);
  // Only the first cell, since the others may be a struct's padding.
  if (cells[0].filled_at < group_start_) {
    if (!unwritten_read_) note_unwritten_read(region, offset, now);
    std::memset(region.data + offset, garbage_, region.cells.cell_size());
  }
  for (SharedCell& cell : cells) {
    if (cell.write.time >= phase_start_ && !precedes(cell.write)) {
      return report_race(region, offset, witness_here(now), witness(cell.write));
    }
    if (atomic) continue;
    auto& [first, second] = cell.reads;
    if (first.time < phase_start_ || precedes(first)) {
      first = now;
    } else if (second.time < phase_start_ || share_simd_group(first.thread, second.thread)) {
      second = now;
    }
  }
}

void Checker::write_shared(Region& region, size_t offset, size_t size, bool atomic,
                           const Touch& now) {
  for (SharedCell& cell : region.cells.cover(offset, size)) {
    for (const Touch& read : cell.reads) {
      if (read.time >= phase_start_ && !precedes(read)) {
        return report_race(region, offset, witness(read), witness_here(now));
      }
    }
    if (cell.write.time >= phase_start_ && !precedes(cell.write)) {
      note_overwrite(region, offset, region.cells.cell_size(), cell.write, now);
    }
    if (!atomic) cell.write = now;
    cell.filled_at = time_;
    offset += region.cells.cell_size();
  }
}

void Checker::note_overwrite(const Region& region, size_t offset, size_t size, const Touch& earlier,
                             const Touch& later) {
  workspace_.checks.is_unsettled = true;
  overwrites_.push_back({&region, offset, size, {}, earlier, later});
  std::memcpy(overwrites_.back().before.data(), region.data + offset, size);
}

void Checker::compare_overwrites() {
  for (const Overwrite& overwrite : overwrites_) {
    const std::byte* after = overwrite.region->data + overwrite.offset;
    if (std::memcmp(overwrite.before.data(), after, overwrite.size) != 0) {
      report_overwrite(overwrite);
    }
  }
  overwrites_.clear();
  workspace_.checks.is_unsettled = false;
}

}  // namespace mk::cpu::sanitizer
