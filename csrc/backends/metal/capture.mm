#include "backends/metal/capture.h"

#include "backends/metal/objc.h"
#include "runtime/errors.h"

namespace mk::metal {

void start_trace(id<MTLDevice> device, const std::string& path) {
  MTLCaptureManager* manager = [MTLCaptureManager sharedCaptureManager];
  if (![manager supportsDestination:MTLCaptureDestinationGPUTraceDocument]) {
    throw DeviceError(
        "capture: Metal's capture is not enabled; start Python with MTL_CAPTURE_ENABLED=1");
  }
  if ([manager isCapturing]) {
    throw DeviceError("capture: another capture is running; let it end first");
  }
  NSString* name = [NSString stringWithUTF8String:path.c_str()];
  if (!name) throw ValueError("capture: the path is not UTF-8; use another");
  MTLCaptureDescriptor* descriptor = [[MTLCaptureDescriptor alloc] init];
  descriptor.captureObject = device;
  descriptor.destination = MTLCaptureDestinationGPUTraceDocument;
  descriptor.outputURL = [NSURL fileURLWithPath:name];
  NSError* error = nil;
  if (![manager startCaptureWithDescriptor:descriptor error:&error]) {
    throw DeviceError(text("capture: Metal could not write '", path, "': ", describe(error),
                           "; use a new path in a folder that you can write to"));
  }
}

void stop_trace() { [[MTLCaptureManager sharedCaptureManager] stopCapture]; }

}  // namespace mk::metal
