// The calls that reach Metal's compiler. Each returns an object or throws.
#pragma once

#import <Metal/Metal.h>

#include "abi/bundle.h"

namespace mk::metal {

/// Throws LibraryError if this system refuses the bundle's metallib.
id<MTLLibrary> load_metallib(id<MTLDevice> device, const MkBundle& bundle);

/// Throws CompileError, with the compiler's diagnostics.
id<MTLLibrary> compile_source(id<MTLDevice> device, const MkBundle& bundle, const MkUnit& unit);

/// Throws LibraryError if `library` lacks the kernel, and CompileError if it does not build.
id<MTLComputePipelineState> build_pipeline(id<MTLDevice> device, id<MTLLibrary> library,
                                           const char* name);

}  // namespace mk::metal
