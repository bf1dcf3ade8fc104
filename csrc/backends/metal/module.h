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

 private:
  struct CompiledUnit {
    std::mutex mutex;
    Retained<id<MTLLibrary>> library;
  };

  id<MTLComputePipelineState> pipeline_for(unsigned unit, const char* name);
  id<MTLComputePipelineState> pipeline_from_source(unsigned unit, const char* name,
                                                   const std::string& why);
  id<MTLLibrary> compiled(unsigned unit);
  std::string explain_refusal(const char* reason) const;

  Retained<id<MTLDevice>> device_;
  const MkBundle& bundle_;
  Retained<id<MTLLibrary>> prebuilt_;
  std::string why_not_prebuilt_;
  std::vector<CompiledUnit> units_;
};

}  // namespace mk::metal
