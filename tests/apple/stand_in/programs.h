// The stand-in recognises the metallibs and sources of the bundles that it was given, and runs
// their kernels on a CPU device of its own.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "runtime/library.h"

namespace stand_in {

/// Some units of one bundle.
struct Program {
  mk::Library* library = nullptr;
  std::vector<const MkUnit*> units;

  std::vector<const MkKernel*> kernels() const;
  /// Null if none of the units has it.
  const MkKernel* find(std::string_view name) const;
};

std::optional<Program> program_of_metallib(std::string_view bytes);
/// The units whose text `source` holds.
std::optional<Program> program_of_source(std::string_view source);

mk::Device& processor();

}  // namespace stand_in
