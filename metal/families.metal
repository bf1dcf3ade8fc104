// Every elementwise op, the GPU's way: a thread takes a pack of elements at a time, in registers.
//
// Where a tile has columns, neighbouring threads take neighbouring columns. A transposed input is
// then read in whole sectors by the threads together, and each writes a whole sector by itself.
#include "blocks/family.h"

/// A pack as it lay in memory. Unpacking waits for the load, so that comes after every input's.
struct Words {
  uint of[kFamilyPackBytes / 4];
};

template <typename V>
constexpr uint pack_of() {
  return kFamilyPackBytes / sizeof(V);
}

/// Where one operand's share of a pack is.
struct Span {
  long offset;
  long stride;
  uint count;

  template <typename T, uint N>
  bool is_pack() const thread {
    return count == N && stride == 1 && starts_pack<alignof(Pack<T, N>) / sizeof(T)>(offset);
  }
};

/// Places beyond the span repeat its last element, so that no load needs a branch.
template <typename T, uint N>
inline Pack<T, N> gather(device const uchar* bytes, Span span) {
  device const T* element = reinterpret_cast<device const T*>(bytes) + span.offset;
  Pack<T, N> pack;
  MK_UNROLL
  for (uint j = 0; j < N; ++j) {
    pack.item[j] = *element;
    element += j + 1 < span.count ? span.stride : 0;
  }
  return pack;
}

template <typename Bits, uint N>
inline Words words_of(Pack<Bits, N> pack) {
  Words words = {};
  MK_UNROLL
  for (uint j = 0; j < N; ++j) {
    const uint byte = j * sizeof(Bits);
    words.of[byte / 4] |= uint(pack.item[j]) << (byte % 4 * 8);
    if (sizeof(Bits) == 8) words.of[byte / 4 + 1] = uint(ulong(pack.item[j]) >> 32);
  }
  return words;
}

template <typename Bits, uint N>
inline Words fetch_bits(device const uchar* bytes, Span span) {
  if (!span.is_pack<Bits, N>()) return words_of(gather<Bits, N>(bytes, span));
  // Never Bits itself, or the compiler would merge these loads with the gather's narrow ones.
  using Unit = metal::conditional_t<(sizeof(Bits) == 4), ulong, uint>;
  device const uchar* first = bytes + span.offset * long(sizeof(Bits));
  return words_of(
      load_pack<N * sizeof(Bits) / sizeof(Unit)>(reinterpret_cast<device const Unit*>(first)));
}

/// A float's pack of 64-bit integers is too large for the words, so it is converted at once.
template <uint N>
inline Words fetch_longs(device const uchar* bytes, Span span, bool is_signed, float) {
  const Pack<ulong, N> pack = gather<ulong, N>(bytes, span);
  Words words;
  MK_UNROLL
  for (uint j = 0; j < N; ++j) {
    words.of[j] = as_type<uint>(is_signed ? float(long(pack.item[j])) : float(pack.item[j]));
  }
  return words;
}

template <uint N, typename V>
inline Words fetch_longs(device const uchar* bytes, Span span, bool, V) {
  return fetch_bits<metal::make_unsigned_t<V>, N>(bytes, span);
}

template <typename V>
inline Words fetch(device const uchar* bytes, Span span, Type type) {
  constexpr uint N = pack_of<V>();
  if ((only(type) & kOneByteTypes) != 0) return fetch_bits<uchar, N>(bytes, span);
  if ((only(type) & kTwoByteTypes) != 0) return fetch_bits<ushort, N>(bytes, span);
  if (reads_longs<V>() && (only(type) & kEightByteTypes) != 0) {
    return fetch_longs<N>(bytes, span, type == kTypeInt64, V());
  }
  return fetch_bits<uint, N>(bytes, span);
}

inline Words repeat(ulong bits) {
  Words words;
  MK_UNROLL
  for (uint w = 0; w < kFamilyPackBytes / 4; ++w) words.of[w] = uint(bits >> (w % 2 * 32));
  return words;
}

template <typename V>
struct Unpack {
  Words words;
  thread V* values;

  template <typename Stored>
  void run() const thread {
    using T = metal::conditional_t<(sizeof(Stored) > sizeof(V)), V, Stored>;  // See fetch_longs.
    MK_UNROLL
    for (uint j = 0; j < pack_of<V>(); ++j) {
      const uint byte = j * sizeof(T);
      ulong bits = words.of[byte / 4] >> (byte % 4 * 8);
      if (sizeof(T) == 8) bits |= ulong(words.of[byte / 4 + 1]) << 32;
      values[j] = V(load(from_bits(bits, T())));
    }
  }
};

/// The results replace the first operand.
template <typename V, uint Arity>
struct ApplyToPack {
  thread V* values;

  template <typename Functor>
  void run() const thread {
    constexpr uint N = pack_of<V>();
    MK_UNROLL
    for (uint j = 0; j < N; ++j) values[j] = apply_at<Functor, V, Arity, N>(values, j);
  }
};

template <typename V>
struct StorePack {
  thread const V* values;
  device uchar* bytes;
  Span span;

  template <typename T>
  void run() const thread {
    constexpr uint N = pack_of<V>();
    device T* first = reinterpret_cast<device T*>(bytes) + span.offset;
    Pack<T, N> pack;
    MK_UNROLL
    for (uint j = 0; j < N; ++j) pack.item[j] = convert<T>(values[j]);
    if (span.is_pack<T, N>()) return store_pack<N>(first, pack);
    MK_UNROLL
    for (uint j = 0; j < N; ++j) {
      if (j < span.count) first[long(j) * span.stride] = pack.item[j];
    }
  }
};

template <typename V, uint Arity>
inline void map_pack(Inputs inputs, device uchar* output, constant FamilyCall& call,
                     constant AxisOf<kMaxArity + 1>& along, OffsetsOf<kMaxArity + 1> at,
                     uint count) {
  constexpr uint N = pack_of<V>();
  Words words[Arity];
  MK_UNROLL
  for (uint k = 0; k < Arity; ++k) {
    const Span span = {at.of[k], along.stride[k], count};
    words[k] =
        is_scalar(call, k) ? repeat(call.scalars[k]) : fetch<V>(inputs.of[k], span, call.inputs[k]);
  }
  V values[Arity * N];
  MK_UNROLL
  for (uint k = 0; k < Arity; ++k) {
    with_input_type<V>(call.inputs[k], Unpack<V>{words[k], values + k * N});
  }
  with_function<V, Arity>(call.function, ApplyToPack<V, Arity>{values});
  const Span span = {at.of[kFamilyOutput], along.stride[kFamilyOutput], count};
  with_output_type<V>(call.output, StorePack<V>{values, output, span});
}

template <typename V, uint Arity>
kernel void map_family(device const uchar* first, device const uchar* second,
                       device const uchar* third, device uchar* output,
                       constant FamilyTiling& tiling, constant ulong& first_group,
                       constant FamilyCall& call, uint position [[thread_position_in_grid]],
                       uint group_size [[threads_per_threadgroup]]) {
  constexpr uint N = pack_of<V>();
  const FamilyTile tile =
      own_columns<1>(tiling, block_tile(tiling, thread_number(first_group, group_size, position)));
  if (tile.columns == 0) return;
  const Inputs inputs = {{first, second, third}};
  MK_NO_UNROLL
  for (LanePacks<N> packs = lane_packs<N>(tiling, tile, kFamilyOutput); packs.remain();) {
    const PackSpan own = packs.take();
    map_pack<V, Arity>(inputs, output, call, tiling.along,
                       moved(tile.at, tiling.along, long(own.first)), own.count);
  }
}

MK_FAMILIES("", map_family)
