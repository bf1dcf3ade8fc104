#pragma once

#import <Metal/Metal.h>

#include <mutex>
#include <string>
#include <vector>

#include "backends/metal/objc.h"
#include "runtime/kernel.h"

namespace mk::metal {

/// Builds kernels from the bundle's metallib. Where that is absent or this system refuses it, it
/// compiles their source, a unit at a time, so that a bad shader stops only its own kernels.
class MetalModule final : public Module {
 public:
  MetalModule(id<MTLDevice> device, const MkBundle& bundle);

  std::unique_ptr<Kernel> build(unsigned unit, unsigned index_in_unit) override;
  std::unique_ptr<Kernel> specialize(unsigned unit, unsigned index_in_unit,
                                     std::string_view constants) override;
  const MkKernelTable* reflect(unsigned unit) override;

 private:
  struct CompiledUnit {
    std::mutex mutex;
    Retained<id<MTLLibrary>> library;
    std::shared_ptr<const MkKernelTable> reflected;
  };

  /// What `use` makes of the metallib, else of the unit's source.
  template <typename Use>
  auto from_library(unsigned unit, const Use& use);
  template <typename Use>
  auto from_source(unsigned unit, const Use& use, const std::string& why);
  id<MTLLibrary> compiled(unsigned unit);
  std::string explain_refusal(const char* reason) const;

  Retained<id<MTLDevice>> device_;
  const MkBundle& bundle_;
  Retained<id<MTLLibrary>> prebuilt_;
  std::string why_not_prebuilt_;  ///< Empty if no metallib was ever meant to be there.
  std::vector<CompiledUnit> units_;
};

}  // namespace mk::metal
