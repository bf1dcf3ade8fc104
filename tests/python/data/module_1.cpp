// A bundle as a wheel built with version 1 of the ABI holds it.
#include "abi_1.h"

#ifndef VERSION
#define VERSION kMkAbiVersion
#endif

namespace {

void count(MkGroup* group, unsigned first, unsigned threads) {
  auto* out = static_cast<unsigned*>(group->arguments[0]);
  const unsigned step = *static_cast<const unsigned*>(group->arguments[1]);
  const unsigned start = group->position[0] * group->dispatch_size[0] + first;
  for (unsigned i = start; i < start + threads; ++i) out[i] = i * step;
}

const MkParameter kParameters[] = {
    {"out", "device uint*", MkBinding::pointer, 0, 4, 4, true, {MkScalar::uint32}},
    {"step", "constant uint&", MkBinding::value, 1, 4, 4, false, {MkScalar::uint32}}};
const MkKernel kKernel = {"count", kParameters, 2, 0, false, count, nullptr};
const MkKernelTable kTable = {&kKernel, 1};
const MkUnit kUnit = {"count.metal", {}, &kTable, nullptr, nullptr, 0};

}  // namespace

extern "C" const MkBundle bundle = {VERSION, "old", 3, 1, false, {}, "none", 0, "none", &kUnit, 1};
