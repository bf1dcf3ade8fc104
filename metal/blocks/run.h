// One thread folding a whole chunk, in loops that a CPU's compiler vectorises.
// The overloads are told apart by the accumulator, which comes in as the op's identity.
#pragma once

#include "lanes.h"
#include "line.h"
#include "scaled.h"

/// Integer arithmetic is associative, so the compiler finds the vector lanes itself.
template <typename Op, typename Acc>
inline Acc fold_run(Line<Op> line, uint count, Acc total) {
  if (!line.dense()) return line.fold(total, 0, count, 1);
  MK_NO_UNROLL
  for (ulong i = 0; i < count; ++i) total = Op::combine(total, line.dense_at(i));
  return total;
}

/// Float arithmetic is not, so the lanes are spelled out. Two short levels, rather than one long
/// one, keep rounding errors as small as those of NumPy's pairwise sum.
template <typename Op>
inline float fold_run(Line<Op> line, uint count, float identity) {
  constexpr uint kLanes = 32;
  constexpr uint kBlock = 16 * kLanes;
  if (count < kLanes) return line.fold(identity, 0, count, 1);

  const uint whole = count / kLanes * kLanes;
  float totals[kLanes];
  for (uint j = 0; j < kLanes; ++j) totals[j] = identity;
  MK_NO_UNROLL
  for (uint start = 0; start < whole; start += kBlock) {
    const uint end = metal::min(start + kBlock, whole);
    float block[kLanes];
    for (uint j = 0; j < kLanes; ++j) block[j] = identity;
    if (line.dense()) {
      // Half of the lanes read each half of the chunk, since two streams come faster from memory.
      constexpr uint kHalf = kLanes / 2;
      MK_NO_UNROLL
      for (ulong i = start / 2; i < end / 2; i += kHalf) {
        for (uint j = 0; j < kHalf; ++j) block[j] = Op::combine(block[j], line.dense_at(i + j));
        for (uint j = 0; j < kHalf; ++j) {
          block[kHalf + j] = Op::combine(block[kHalf + j], line.dense_at(whole / 2 + i + j));
        }
      }
      for (uint j = 0; j < kLanes; ++j) totals[j] = Op::combine(totals[j], block[j]);
    } else {
      MK_NO_UNROLL
      for (uint j = 0; j < kLanes; ++j) {
        totals[j] = Op::combine(totals[j], line.fold(identity, start + j, end, kLanes));
      }
    }
  }
  MK_NO_UNROLL
  for (uint gap = kLanes / 2; gap > 0; gap /= 2) {
    MK_NO_UNROLL
    for (uint j = 0; j < gap; ++j) totals[j] = Op::combine(totals[j], totals[j + gap]);
  }
  return Op::combine(totals[0], line.fold(identity, whole, count, 1));
}

/// Products need only one level, since their error does not depend on the order.
template <typename Op>
inline Scaled fold_run(Line<Op> line, uint count, Scaled total) {
  constexpr uint kLanes = 64;
  if (!line.dense() || count < 2 * kLanes) return line.fold(total, 0, count, 1);

  const uint whole = count / kLanes * kLanes;
  float digits[kLanes], exponents[kLanes];
  for (uint j = 0; j < kLanes; ++j) digits[j] = total.digits;
  for (uint j = 0; j < kLanes; ++j) exponents[j] = total.exponent;
  MK_NO_UNROLL
  for (ulong i = 0; i < whole; i += kLanes) {
    MK_NO_UNROLL
    for (ulong j = 0; j < kLanes; ++j) {
      const Scaled next = times(Scaled{digits[j], exponents[j]}, line.dense_at(i + j));
      digits[j] = next.digits;
      exponents[j] = next.exponent;
    }
  }
  MK_NO_UNROLL
  for (uint j = 0; j < kLanes; ++j) total = times(total, Scaled{digits[j], exponents[j]});
  return line.fold(total, whole, count, 1);
}

/// Tracking an index does not vectorise, so find the block with the best key, then search it.
template <typename Op, typename Key>
inline Candidate<Key, uint> fold_run(Line<Op> line, uint count, Candidate<Key, uint> identity) {
  constexpr uint kBlock = 128;
  if (!line.dense() || count == 0) return line.fold(identity, 0, count, 1);

  Candidate<Key, uint> best = {0, 0};
  MK_NO_UNROLL
  for (uint start = 0; start < count; start += kBlock) {
    const uint end = metal::min(start + kBlock, count);
    Key highest = 0;
    MK_NO_UNROLL
    for (ulong i = start; i < end; ++i) {
      const Key key = line.dense_at(i).key;
      highest = key > highest ? key : highest;
    }
    if (highest > best.key) best = Candidate<Key, uint>{highest, start};
  }
  while (line.dense_at(best.index).key != best.key && best.index + 1 < count) ++best.index;
  return best;
}
