// Elementwise kernels. An Op has `static Out apply(a, b, Settings)` on widened values.
#pragma once

#include "job.h"

/// One input along a job. With a stride of 0 it is one value: broadcast, or a scalar argument.
template <typename T>
struct Source {
  device const T* data;
  long offset;
  long stride;
  T repeated;

  T at(uint i) const thread {
    if (stride == 0) return repeated;
    return data[offset + long(i) * stride];
  }

  template <uint N>
  bool has_packs() const thread {
    return stride == 0 || (stride == 1 && starts_pack<N>(offset));
  }

  template <uint N>
  Pack<T, N> pack_at(uint i) const thread {
    if (stride != 0) return load_pack<N>(data + offset + i);
    Pack<T, N> pack;
    MK_UNROLL
    for (uint j = 0; j < N; ++j) pack.item[j] = repeated;
    return pack;
  }
};

template <typename T>
inline Source<T> source_of(device const T* data, constant Sweep& sweep, Job job, uint operand) {
  Source<T> source = {data, job.at.of[operand], sweep.along.stride[operand], T()};
  if ((sweep.immediates >> operand) & 1) {
    source.repeated = *reinterpret_cast<constant T*>(&sweep.immediate[operand]);
  } else if (source.stride == 0) {
    source.repeated = data[source.offset];
  }
  return source;
}

template <typename Op, typename Out, typename A, typename B>
inline Out apply(A a, B b, Settings settings) {
  return narrow<Out>(Op::apply(widen(a), widen(b), settings));
}

/// The GPU's way: neighbouring lanes take neighbouring packs. Returns how many elements it did.
template <typename Op, typename Out, typename A, typename B>
inline uint map_packs(Source<A> a, Source<B> b, device Out* out, Job job, uint lanes,
                      Settings settings) {
  constexpr uint N = pack_length(sizeof(A) > sizeof(Out) ? sizeof(A) : sizeof(Out));
  if (!a.template has_packs<N>() || !b.template has_packs<N>()) return 0;
  if (!starts_pack<N>(job.at.of[kOutput])) return 0;
  const uint whole = job.count / N * N;
  MK_NO_UNROLL
  for (uint i = job.lane * N; i < whole; i += lanes * N) {
    const Pack<A, N> x = a.template pack_at<N>(i);
    const Pack<B, N> y = b.template pack_at<N>(i);
    Pack<Out, N> result;
    MK_UNROLL
    for (uint j = 0; j < N; ++j) result.item[j] = apply<Op, Out>(x.item[j], y.item[j], settings);
    store_pack<N>(out + i, result);
  }
  return whole;
}

/// The CPU's way: plain loops, which its compiler vectorises. Returns how many elements it did.
template <typename Op, bool Binary, typename Out, typename A, typename B>
inline uint map_run(Source<A> a, Source<B> b, device Out* out, uint count, Settings settings) {
  device const A* x = a.data + a.offset;
  device const B* y = b.data + b.offset;
  if (a.stride == 1 && b.stride == 0) {
    MK_NO_UNROLL
    for (uint i = 0; i < count; ++i) out[i] = apply<Op, Out>(x[i], b.repeated, settings);
  } else if (Binary && a.stride == 1 && b.stride == 1) {
    MK_NO_UNROLL
    for (uint i = 0; i < count; ++i) out[i] = apply<Op, Out>(x[i], y[i], settings);
  } else if (Binary && a.stride == 0 && b.stride == 1) {
    MK_NO_UNROLL
    for (uint i = 0; i < count; ++i) out[i] = apply<Op, Out>(a.repeated, y[i], settings);
  } else {
    return 0;
  }
  return count;
}

template <typename Op, bool Binary, typename Out, typename A, typename B>
kernel void map(device const A* first, device const B* second, device Out* output,
                constant Sweep& sweep, constant ulong& first_group,
                uint position [[thread_position_in_grid]],
                uint group_size [[threads_per_threadgroup]]) {
  const Job job = row_job(sweep, thread_number(first_group, group_size, position));
  if (!job.exists) return;
  const Source<A> a = source_of(first, sweep, job, kFirst);
  const Source<B> b =
      Binary ? source_of(second, sweep, job, kSecond) : Source<B>{second, 0, 0, B()};
  device Out* out = output + job.at.of[kOutput];
  const long out_stride = sweep.along.stride[kOutput];
  const Settings settings = sweep.settings;
  const uint lanes = 1u << sweep.lanes_log2;

  uint done = 0;
  if (out_stride == 1) {
    done = sweep.packed ? map_packs<Op>(a, b, out, job, lanes, settings)
                        : map_run<Op, Binary>(a, b, out, job.count, settings);
  }
  MK_NO_UNROLL
  for (uint i = done + job.lane; i < job.count; i += lanes) {
    out[long(i) * out_stride] = apply<Op, Out>(a.at(i), b.at(i), settings);
  }
}

#define MK_UNARY(op, Op, name, T) MK_KERNEL(op "_" name, map<Op, false, T, T, T>)
#define MK_BINARY(op, Op, name, T) MK_KERNEL(op "_" name, map<Op, true, T, T, T>)
