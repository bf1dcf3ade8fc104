// stdlib/cuda/tensor_instructions.h for the CPU, as the PTX manual describes each instruction.
//
// An asynchronous copy leaves NaNs until it is waited for, and a product whose operands change
// before it is waited for gives NaN. So a missing wait or barrier shows in the result.
#pragma once

#include "stdlib/cpu/primitives.h"

namespace mk_impl::ptx {
namespace model {

constexpr unsigned kSharedBytes = 227 * 1024;

inline unsigned char* shared_memory() {
  MkGroup* group = target::running.group;
  return static_cast<unsigned char*>(group->workspace(group, 0, kSharedBytes));
}

inline unsigned short bits_at(unsigned address) {
  return *reinterpret_cast<const unsigned short*>(shared_memory() + address);
}

inline float number(unsigned bits, bool is_bfloat) {
  return is_bfloat ? bit_cast<float>(bits << 16U)
                   : static_cast<float>(bit_cast<_Float16>(static_cast<unsigned short>(bits)));
}

struct Copy {
  unsigned to, size, bytes;
  const void* from;
};

struct Product {
  float* totals;
  unsigned long a, b;
  int columns;
  bool is_bfloat, a_along_depth, b_along_depth;
  float checksum;
};

/// What a thread has started, in groups that end at each commit.
template <typename Work>
struct Queue {
  struct Entry {
    Work work;
    int group;
  };
  Entry entries[512];
  unsigned started, finished;
  int commits;

  void start(const Work& work) { entries[started++ % 512] = {work, commits}; }

  template <typename Finish>
  void wait(int may_remain, Finish finish) {
    for (; finished != started && entries[finished % 512].group < commits - may_remain;
         ++finished) {
      finish(entries[finished % 512].work);
    }
  }
};

inline Queue<Copy> copies;
inline Queue<Product> products;

[[gnu::noinline]] inline void start_copy(const Copy& copy) {
  __builtin_memset(shared_memory() + copy.to, 0xff, copy.size);
  if ((copy.to | reinterpret_cast<unsigned long>(copy.from)) % copy.size == 0) copies.start(copy);
}

/// The canonical layouts with the 128-byte swizzle, which is applied to the address.
inline float element(unsigned long matrix, bool along_depth, bool is_bfloat, unsigned place,
                     unsigned k) {
  const auto field = [&](unsigned bit) {
    return static_cast<unsigned>(matrix >> bit & 0x3fffU) * 16;
  };
  const unsigned leading = field(16), stride = field(32);
  const unsigned address = field(0) + (along_depth ? place % 8 * 128 + place / 8 * stride + k * 2
                                                   : place % 64 * 2 + place / 64 * leading +
                                                         k % 8 * 128 + k / 8 * stride);
  if (matrix >> 62U != 1) return __builtin_nanf("");
  return number(bits_at(address ^ (address >> 7U & 7U) << 4U), is_bfloat);
}

[[gnu::noinline]] inline float evaluate(const Product& product, bool adds) {
  float checksum = 0;
  for (int i = 0; i < product.columns / 2; ++i) {
    const unsigned row = target::thread() / 32 % 4 * 16 + i / 2 % 2 * 8 + target::lane() / 4;
    const unsigned column = i / 4 * 8 + target::lane() % 4 * 2 + i % 2;
    float total = 0;
    for (unsigned k = 0; k < 16; ++k) {
      total += element(product.a, product.a_along_depth, product.is_bfloat, row, k) *
               element(product.b, product.b_along_depth, product.is_bfloat, column, k);
    }
    checksum += total;
    if (adds) product.totals[i] += total;
  }
  return checksum;
}

/// Words that every lane of the warp offers.
template <unsigned Count>
class Offers {
 public:
  explicit Offers(const unsigned (&words)[Count])
      : values_(mk_meet(target::running.group, mk_site(), words, sizeof words).values) {}

  unsigned word(unsigned lane, unsigned index) const {
    return reinterpret_cast<const unsigned*>(values_ + 1UL * lane * kMkSimdValueSize)[index];
  }

 private:
  const unsigned char* values_;
};

}  // namespace model

inline bool is_in_device_memory(const void* /*pointer*/) { return true; }

inline unsigned shared_address(const void* pointer) {
  return static_cast<const unsigned char*>(pointer) - model::shared_memory();
}

template <typename T>
T opaque(T value) {
  return value;
}

inline void start_piece(unsigned to, const void* from, bool exists) {
  model::start_copy({to, 16, exists ? 16U : 0U, from});
}

inline void start_word(unsigned to, const void* from, unsigned bytes) {
  model::start_copy({to, 4, bytes, from});
}

inline void commit_copies() { ++model::copies.commits; }

template <int MayRemain>
[[gnu::noinline]] void wait_for_copies() {
  model::copies.wait(MayRemain, [](const model::Copy& copy) {
    __builtin_memset(model::shared_memory() + copy.to, 0, copy.size);
    __builtin_memcpy(model::shared_memory() + copy.to, copy.from, copy.bytes);
  });
}

template <typename Bits>
void store(unsigned to, Bits bits) {
  __builtin_memcpy(model::shared_memory() + to, &bits, sizeof bits);
}

inline unsigned load_word(unsigned from) {
  return model::bits_at(from) | unsigned{model::bits_at(from + 2)} << 16U;
}

template <bool Transposed>
[[gnu::noinline]] void load_matrices(unsigned (&words)[4], unsigned row) {
  const model::Offers<1> rows({row});
  const unsigned line = target::lane() / 4, pair = target::lane() % 4 * 2;
  for (unsigned matrix = 0; matrix < 4; ++matrix) {
    const auto at = [&](unsigned i) -> unsigned {
      return model::bits_at(rows.word(8 * matrix + (Transposed ? i : line), 0) +
                            2 * (Transposed ? line : i));
    };
    words[matrix] = at(pair) | at(pair + 1) << 16U;
  }
}

template <bool IsBfloat>
[[gnu::noinline]] void multiply_in_warp(float* d, const unsigned (&a)[4], unsigned b_near,
                                        unsigned b_far) {
  const model::Offers<6> all({a[0], a[1], a[2], a[3], b_near, b_far});
  for (unsigned i = 0; i < 4; ++i) {
    const unsigned row = target::lane() / 4, column = target::lane() % 4 * 2 + i % 2;
    for (unsigned k = 0; k < 16; ++k) {
      const auto at = [&](unsigned line, unsigned index) {
        return model::number(all.word(4 * line + k % 8 / 2, index) >> k % 2 * 16 & 0xffffU,
                             IsBfloat);
      };
      d[i] += at(row, i / 2 + k / 8 * 2) * at(column, 4 + k / 8);
    }
  }
}

template <bool IsBfloat>
[[gnu::noinline]] void multiply_in_warp(double* d, const unsigned (&a)[4], unsigned b_near,
                                        unsigned b_far) {
  const model::Offers<6> all({a[0], a[1], a[2], a[3], b_near, b_far});
  for (unsigned i = 0; i < 4; ++i) {
    const unsigned row = target::lane() / 4, column = target::lane() % 4 * 2 + i % 2;
    for (unsigned k = 0; k < 8; ++k) {
      const auto at = [&](unsigned line, unsigned index) -> double {
        return bit_cast<float>(all.word(4 * line + k % 4, index));
      };
      d[i] += at(row, i / 2 + k / 4 * 2) * at(column, 4 + k / 4);
    }
  }
}

inline void publish_to_tensor_cores() {}
inline void begin_products() {}
inline void commit_products() { ++model::products.commits; }
inline void pin(float& /*total*/) {}

template <int MayRemain>
[[gnu::noinline]] void wait_for_products() {
  model::products.wait(MayRemain, [](const model::Product& product) {
    if (model::evaluate(product, true) != product.checksum) product.totals[0] = __builtin_nanf("");
  });
}

template <bool IsBfloat, int Columns, bool AAlongDepth, bool BAlongDepth>
[[gnu::noinline]] void multiply_in_warpgroup(float* d, unsigned long a, unsigned long b) {
  model::Product product = {d, a, b, Columns, IsBfloat, AAlongDepth, BAlongDepth, 0};
  product.checksum = model::evaluate(product, false);
  model::products.start(product);
}

}  // namespace mk_impl::ptx

// What stdlib/cuda/tensors.h takes from its surroundings.
#undef MK_HAS_MATRIX_INSTRUCTIONS
#define MK_HAS_MATRIX_INSTRUCTIONS 1
// NOLINTNEXTLINE(readability-identifier-naming)
#define mk_dynamic_threadgroup_memory (mk_impl::ptx::model::shared_memory() + 16)
// NOLINTNEXTLINE(misc-definitions-in-headers)
extern "C" const unsigned mk_simdgroup_workspace_bytes = 9216;
