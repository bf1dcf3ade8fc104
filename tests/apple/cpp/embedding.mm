#include "embedding.h"

#include "lone_metal.h"
#include "probes_metal.h"

namespace {

void release([[maybe_unused]] id<NSObject> object) {
#if !__has_feature(objc_arc)
  [object release];
#endif
}

template <typename Create>
std::string look_up(const char* kernel, Create create) {
  @autoreleasepool {
    id<MTLDevice> device = MTLCreateSystemDefaultDevice();
    NSError* __autoreleasing error = nil;
    id<MTLLibrary> library = create(device, &error);
    id<MTLFunction> function = [library newFunctionWithName:[NSString stringWithUTF8String:kernel]];
    const std::string result = function ? "found" : error.localizedDescription.UTF8String;
    release(function);
    release(library);
    release(device);
    return result;
  }
}

constexpr Embedding kEmbedding = {probes_metal::metallib,
                                  [] { return look_up("add", probes_metal::createLibrary); },
                                  [] { return look_up("clear", lone_metal::createLibrary); }};

}  // namespace

#if __has_feature(objc_arc)
const Embedding kWithArc = kEmbedding;
#else
const Embedding kWithoutArc = kEmbedding;
#endif
