#pragma once

#import <Metal/Metal.h>

#include <span>

#include "backends/metal/objc.h"
#include "runtime/kernel.h"

namespace mk::metal {

class MetalKernel final : public Kernel {
 public:
  MetalKernel(const MkKernel& signature, id<MTLComputePipelineState> pipeline);
  /// For a signature that came from reflection.
  MetalKernel(std::shared_ptr<const MkKernel> signature, id<MTLComputePipelineState> pipeline);

  bool may_omit_parameters() const override { return reflected_ && reflected_->constant_count > 0; }

  /// Throws unless `arguments` keep the rules that Metal adds to those of `check_launch`.
  void check_offsets(std::span<const Argument> arguments) const;
  /// Cannot fail, so it never leaves half a launch in an encoder that others share.
  void encode(id<MTLComputeCommandEncoder> encoder, const Grid& grid,
              std::span<const Argument> arguments) const;

 private:
  Retained<id<MTLComputePipelineState>> pipeline_;
  std::shared_ptr<const MkKernel> reflected_;
};

}  // namespace mk::metal
