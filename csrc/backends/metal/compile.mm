#include "backends/metal/compile.h"

#include "backends/metal/objc.h"
#include "runtime/errors.h"

namespace mk::metal {
namespace {

void set_math_mode(MTLCompileOptions* options, bool fast) {
#if __MAC_OS_X_VERSION_MAX_ALLOWED >= 150000
  if (@available(macOS 15.0, *)) {
    options.mathMode = fast ? MTLMathModeFast : MTLMathModeSafe;
    options.mathFloatingPointFunctions =
        fast ? MTLMathFloatingPointFunctionsFast : MTLMathFloatingPointFunctionsPrecise;
    return;
  }
#endif
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wdeprecated-declarations"
  options.fastMathEnabled = fast;
#pragma clang diagnostic pop
}

MTLCompileOptions* options_for(const MkBundle& bundle) {
  MTLCompileOptions* options = [[MTLCompileOptions alloc] init];
  // The default follows the SDK that Python itself was linked with, which can be years old.
  options.languageVersion =
      static_cast<MTLLanguageVersion>(bundle.language_major << 16U | bundle.language_minor);
  set_math_mode(options, bundle.fast_math);
  return options;
}

/// Never nil or unspecialised: a pipeline from either kills the process.
id<MTLFunction> find_function(id<MTLLibrary> library, const char* name) {
  NSString* key = [NSString stringWithUTF8String:name];
  id<MTLFunction> function = key ? [library newFunctionWithName:key] : nil;
  if (!function) {
    throw LibraryError(text("the Metal library has no kernel named '", name,
                            "'; check that no #if hides it from Apple's compiler"));
  }
  if (function.functionConstantsDictionary.count == 0) return function;
  NSError* error = nil;
  function = [library newFunctionWithName:key
                           constantValues:[[MTLFunctionConstantValues alloc] init]
                                    error:&error];
  if (!function) {
    throw CompileError(text(name, ": needs values for its function constants: ", describe(error)));
  }
  return function;
}

}  // namespace

id<MTLLibrary> load_metallib(id<MTLDevice> device, const MkBundle& bundle) {
  // This destructor asks for a copy. Metal may keep the bytes for longer than the bundle lives.
  dispatch_data_t data = dispatch_data_create(bundle.metallib.data, bundle.metallib.size, nullptr,
                                              DISPATCH_DATA_DESTRUCTOR_DEFAULT);
  if (!data) {
    throw MemoryError(text(bundle.name, ": out of memory for its metallib; free other arrays"));
  }
  NSError* error = nil;
  id<MTLLibrary> library = [device newLibraryWithData:data error:&error];
  if (!library) throw LibraryError(describe(error));
  return library;
}

id<MTLLibrary> compile_source(id<MTLDevice> device, const MkBundle& bundle, const MkUnit& unit) {
  NSString* source =
      [NSString stringWithUTF8String:reinterpret_cast<const char*>(unit.source.data)];
  if (!source) throw CompileError(text(unit.name, ": is not valid UTF-8; save it as UTF-8"));
  NSError* error = nil;
  id<MTLLibrary> library = [device newLibraryWithSource:source
                                                options:options_for(bundle)
                                                  error:&error];
  // A warning sets the error too, so only the result tells.
  if (!library) {
    throw CompileError(text(unit.name, ": does not compile as Metal ", bundle.language_major, '.',
                            bundle.language_minor, " on ", system_version(), ":\n",
                            describe(error)));
  }
  return library;
}

id<MTLComputePipelineState> build_pipeline(id<MTLDevice> device, id<MTLLibrary> library,
                                           const char* name) {
  id<MTLFunction> function = find_function(library, name);
  NSError* error = nil;
  id<MTLComputePipelineState> pipeline = [device newComputePipelineStateWithFunction:function
                                                                               error:&error];
  if (!pipeline) {
    throw CompileError(
        text(name, ": does not build for '", to_string(device.name), "': ", describe(error)));
  }
  return pipeline;
}

}  // namespace mk::metal
