#include "backends/metal/module.h"

#include "backends/metal/compile.h"
#include "backends/metal/kernel.h"
#include "backends/metal/metallib.h"
#include "runtime/errors.h"

namespace mk::metal {

MetalModule::MetalModule(id<MTLDevice> device, const MkBundle& bundle)
    : device_(device), bundle_(bundle), units_(bundle.unit_count) {
  if (!bundle.metallib.data) {
    why_not_prebuilt_ = text("there is no metallib: ", bundle.why_no_metallib);
    return;
  }
  check_container(bundle);
  try {
    prebuilt_.set(load_metallib(device, bundle));
  } catch (const LibraryError& refusal) {
    why_not_prebuilt_ = explain_refusal(refusal.what());
  }
}

std::unique_ptr<Kernel> MetalModule::build(unsigned unit, unsigned index_in_unit) {
  const MkKernel& signature = bundle_.units[unit].kernels->kernels[index_in_unit];
  return with_pool([&]() -> std::unique_ptr<Kernel> {
    id<MTLComputePipelineState> pipeline = pipeline_for(unit, signature.name);
    if (signature.cooperative && pipeline.threadExecutionWidth != kMkSimdWidth) {
      throw DeviceError(text(signature.name, ": needs SIMD groups of ", kMkSimdWidth,
                             " threads, as on Apple silicon, but this GPU's have ",
                             pipeline.threadExecutionWidth, "; use device=\"cpu\""));
    }
    return std::make_unique<MetalKernel>(signature, pipeline);
  });
}

id<MTLComputePipelineState> MetalModule::pipeline_for(unsigned unit, const char* name) {
  if (!prebuilt_.get()) return pipeline_from_source(unit, name, why_not_prebuilt_);
  try {
    return build_pipeline(device_.get(), prebuilt_.get(), name);
  } catch (const CompileError& refusal) {
    // A metallib in too new a language can load, and be refused only now.
    return pipeline_from_source(unit, name, explain_refusal(refusal.what()));
  }
}

id<MTLComputePipelineState> MetalModule::pipeline_from_source(unsigned unit, const char* name,
                                                              const std::string& why) {
  if (!bundle_.units[unit].source.data) {
    throw LibraryError(text(bundle_.name, ": has no Metal source to fall back on, and ", why));
  }
  try {
    return build_pipeline(device_.get(), compiled(unit), name);
  } catch (const CompileError& error) {
    throw CompileError(text(error.what(), "\nThe source was compiled because ", why));
  }
}

id<MTLLibrary> MetalModule::compiled(unsigned unit) {
  CompiledUnit& slot = units_[unit];
  const std::lock_guard lock(slot.mutex);
  if (!slot.library.get()) {
    slot.library.set(compile_source(device_.get(), bundle_, bundle_.units[unit]));
  }
  return slot.library.get();
}

std::string MetalModule::explain_refusal(const char* reason) const {
  return text("the metallib, built for ", target_of(bundle_.metallib), ", was refused by ",
              system_version(), " (", reason,
              "); if it is too new, update macOS or build with a lower MACOSX_DEPLOYMENT_TARGET");
}

}  // namespace mk::metal
