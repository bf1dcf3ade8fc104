// One pass of a stable radix sort of long lines, lowest digit first. A group takes a span of a
// line. It takes three launches, so that no group waits for another: count each span's digits, scan
// the counts, and move each element to its place.
#include "sorting/digits.h"

template <typename Bits>
[[max_total_threads_per_threadgroup(kSortGroup)]] kernel void sort_count(
    device const Bits* values, device uint* counts, constant TilingOf<2>&,
    constant ulong& first_group, constant SortStep& step,
    uint group [[threadgroup_position_in_grid]], uint index [[thread_index_in_threadgroup]]) {
  threadgroup metal::atomic_uint histogram[kDigitValues];
  const LineSpan span = span_for(step, first_group + group);
  counts[counts_row(step, span.line, span.number) + index] =
      count_digits(values + span.offset, span.count, step.order, Cut<Bits>{0, 0, 0}, step.shift,
                   histogram, index);
}

/// Replaces each count with the sum of those in earlier spans. A group takes kScanDigits digits of
/// a line, and a thread a share of the spans for one of them.
[[max_total_threads_per_threadgroup(kSortGroup)]] kernel void sort_scan(
    device uint* counts, constant TilingOf<1>&, constant ulong& first_group,
    constant SortStep& step, uint group [[threadgroup_position_in_grid]],
    uint index [[thread_index_in_threadgroup]]) {
  constexpr uint kShares = kSortGroup / kScanDigits, kGroups = kDigitValues / kScanDigits;
  constexpr uint kBatch = 16;  // Loads in flight, since few groups share this work.
  threadgroup uint sums[kSortGroup];
  const ulong number = first_group + group;
  const uint column = index % kScanDigits, share = index / kScanDigits;
  device uint* own =
      counts + counts_row(step, number / kGroups, 0) + number % kGroups * kScanDigits + column;
  const uint length = (step.spans + kShares - 1) / kShares;
  const uint first = share * length, end = metal::min(first + length, step.spans);

  uint sum = 0;
  MK_UNROLL_16
  for (uint i = first; i < end; ++i) sum += own[i * kDigitValues];
  sums[index] = sum;
  group_barrier();

  uint before = 0;
  for (uint i = 0; i < share; ++i) before += sums[i * kScanDigits + column];
  MK_NO_UNROLL
  for (uint i = first; i < end; i += kBatch) {
    uint batch[kBatch];
    MK_UNROLL
    for (uint j = 0; j < kBatch; ++j) batch[j] = i + j < end ? own[(i + j) * kDigitValues] : 0;
    MK_UNROLL
    for (uint j = 0; j < kBatch; ++j) {
      if (i + j < end) own[(i + j) * kDigitValues] = before;
      before += batch[j];
    }
  }
  if (share == kShares - 1) own[step.spans * kDigitValues] = before;
}

/// Where, in its line, the span's first element with the digit `index` goes.
inline uint first_place(device const uint* counts, constant SortStep& step, LineSpan span,
                        threadgroup uint* partials, uint index) {
  device const uint* own = counts + counts_row(step, span.line, 0) + index;
  uint before = 0, total = 0;
  if (step.is_scanned) {
    before = own[span.number * kDigitValues];
    total = own[step.spans * kDigitValues];
  } else {
    for (uint i = 0; i < step.spans; ++i) {
      if (i == span.number) before = total;
      total += own[i * kDigitValues];
    }
  }
  return sum_before(total, partials, index) + before;
}

/// Each tile is first sorted in threadgroup memory, so that neighbouring threads write neighbours.
template <typename Bits>
[[max_total_threads_per_threadgroup(kSortGroup)]] kernel void sort_scatter(
    device const Bits* values, device const uint* indices, device const uint* span_counts,
    device Bits* values_out, device uchar* indices_out, constant TilingOf<5>&,
    constant ulong& first_group, constant SortStep& step,
    uint group [[threadgroup_position_in_grid]], uint index [[thread_index_in_threadgroup]]) {
  constexpr uint kTile = sort_tile(sizeof(Bits)), kRounds = kTile / kSortGroup;
  threadgroup SortWord<Bits> staged[kTile];
  threadgroup uchar staged_digits[kTile];
  threadgroup ushort counts[kRankCounts];
  threadgroup uint moves[kDigitValues];  // From a place in the sorted tile to one in the line.
  threadgroup uint partials[kSortSimdGroups];
  const LineSpan span = span_for(step, first_group + group);
  threadgroup metal::atomic_uint* scratch =
      reinterpret_cast<threadgroup metal::atomic_uint*>(staged);
  const SortOrder order = step.order;
  const uint first = first_position(kRounds, index);
  const ulong line_out = span.line * step.length;
  uint next = first_place(span_counts, step, span, partials, index);

  MK_NO_UNROLL
  for (uint done = 0; done < span.count; done += kTile) {
    const uint count = metal::min(span.count - done, kTile);
    const uint left = count - metal::min(first, count);
    const long offset = span.offset + long(done + first);
    Bits own[kRounds];
    uint items[kRounds];
    MK_UNROLL
    for (uint j = 0; j < kRounds; ++j) {
      own[j] = j * kSimdWidth < left ? values[offset + j * kSimdWidth] : Bits(0);
    }
    // The padding starts last and has the highest digit, so it stays last.
    MK_UNROLL
    for (uint j = 0; j < kRounds; ++j) {
      const uint digit = digit_at(sort_key(own[j], order), step.shift);
      items[j] = j * kSimdWidth < left ? digit : kDigitValues - 1;
    }
    const DigitRun run = rank_digits<kRounds>(items, kRounds, counts, scratch, partials, index);
    moves[index] = next - run.start;
    next += run.count;
    MK_UNROLL
    for (uint j = 0; j < kRounds; ++j) staged[items[j]] = own[j];
    group_barrier();

    MK_UNROLL_4
    for (uint i = index; i < count; i += kSortGroup) {
      const Bits bits = Bits(staged[i]);
      const uint digit = digit_at(sort_key(bits, order), step.shift);
      if (step.writes_values) (values_out + line_out)[moves[digit] + i] = bits;
      if (step.index_format != kNoIndices) staged_digits[i] = uchar(digit);
    }
    if (step.index_format == kNoIndices) continue;

    uint own_indices[kRounds];
    MK_UNROLL
    for (uint j = 0; j < kRounds; ++j) {
      const bool is_stored = step.reads_indices && j * kSimdWidth < left;
      own_indices[j] =
          is_stored ? indices[offset + j * kSimdWidth] : span.first + done + first + j * kSimdWidth;
    }
    group_barrier();
    MK_UNROLL
    for (uint j = 0; j < kRounds; ++j) staged[items[j]] = own_indices[j];
    group_barrier();
    MK_UNROLL_4
    for (uint i = index; i < count; i += kSortGroup) {
      store_index(indices_out, line_out + (moves[staged_digits[i]] + i), uint(staged[i]),
                  step.index_format);
    }
  }
}

MK_FOR_WIDTHS(sort_count)
MK_FOR_WIDTHS(sort_scatter)
