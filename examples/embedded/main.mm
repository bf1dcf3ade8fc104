// Squares some numbers on the GPU, with a library that is inside this program.
#import <Metal/Metal.h>

#include <cstdio>
#include <numeric>

#include EMBEDDED_METALLIB_HEADER

namespace {

constexpr NSUInteger kCount = 5;

int fail(const char* step, NSError* error) {
  std::fprintf(stderr, "cannot %s: %s\n", step,
               error ? error.localizedDescription.UTF8String : "Metal gave no reason");
  return 1;
}

int print_squares(id<MTLDevice> device, id<MTLComputePipelineState> pipeline) {
  id<MTLBuffer> buffer = [device newBufferWithLength:kCount * sizeof(float)
                                             options:MTLResourceStorageModeShared];
  id<MTLCommandQueue> queue = [device newCommandQueue];
  id<MTLCommandBuffer> commands = [queue commandBuffer];
  if (!buffer || !commands) return fail("allocate", nil);
  auto* values = static_cast<float*>([buffer contents]);
  std::iota(values, values + kCount, 1.0F);

  id<MTLComputeCommandEncoder> encoder = [commands computeCommandEncoder];
  [encoder setComputePipelineState:pipeline];
  [encoder setBuffer:buffer offset:0 atIndex:0];
  [encoder dispatchThreads:MTLSize{kCount, 1, 1} threadsPerThreadgroup:MTLSize{kCount, 1, 1}];
  [encoder endEncoding];
  [commands commit];
  [commands waitUntilCompleted];
  if (commands.status != MTLCommandBufferStatusCompleted) return fail("run", commands.error);

  for (NSUInteger i = 0; i < kCount; ++i) std::printf("%g\n", values[i]);
  return 0;
}

}  // namespace

int main() {
  @autoreleasepool {
    id<MTLDevice> device = MTLCreateSystemDefaultDevice();
    if (!device) return fail("find a GPU", nil);

    NSError* error = nil;
    id<MTLLibrary> library = EMBEDDED_METALLIB_NAMESPACE::createLibrary(device, &error);
    if (!library) return fail("load the library", error);

    id<MTLFunction> function =
        [library newFunctionWithName:[NSString stringWithUTF8String:"square"]];
    if (!function) return fail("find the kernel", nil);
    id<MTLComputePipelineState> pipeline = [device newComputePipelineStateWithFunction:function
                                                                                 error:&error];
    return pipeline ? print_squares(device, pipeline) : fail("build the kernel", error);
  }
}
