// Capture. A trace is a folder, as Metal's is, whose one file counts the commands of those
// command buffers that were both made and run during the capture.
#include <sys/stat.h>

#include <fstream>
#include <mutex>

#include "foundation.h"
#include "objects.h"

using stand_in::require;
using stand_in::settings;

namespace {

constexpr NSInteger kNotSupported = 1, kAlreadyCapturing = 2, kInvalidDescriptor = 3;

std::mutex trace_mutex;
std::string trace_path;  // Empty between captures.
long trace_number = 0;
size_t traced_commands = 0;

BOOL refuse(NSError** error, NSInteger code, const char* reason) {
  if (error) *error = stand_in::make_error(code, reason);
  return NO;
}

}  // namespace

long stand_in::latest_trace() {
  const std::lock_guard lock(trace_mutex);
  return trace_number;
}

void stand_in::add_to_trace(const Recording& recording) {
  const std::lock_guard lock(trace_mutex);
  if (recording.trace == trace_number) traced_commands += recording.commands.size();
}

@implementation NSURL {
 @public
  std::string _path;
}
+ (NSURL*)fileURLWithPath:(NSString*)path {
  require(path != nil, "a URL was made from a nil path");
  NSURL* url = [NSURL new];
  url->_path = path.UTF8String;
  return url;
}
@end

@implementation MTLCaptureDescriptor {
 @public
  id _object;
  MTLCaptureDestination _where;
  NSURL* _url;
}
- (id)captureObject {
  return _object;
}
- (void)setCaptureObject:(id)object {
  _object = object;
}
- (MTLCaptureDestination)destination {
  return _where;
}
- (void)setDestination:(MTLCaptureDestination)destination {
  _where = destination;
}
- (NSURL*)outputURL {
  return _url;
}
- (void)setOutputURL:(NSURL*)url {
  _url = url;
}
@end

@implementation MTLCaptureManager
// A new object each time, so that the count of live objects needs no exception for it.
+ (MTLCaptureManager*)sharedCaptureManager {
  return [MTLCaptureManager new];
}
- (BOOL)isCapturing {
  const std::lock_guard lock(trace_mutex);
  return !trace_path.empty();
}
- (BOOL)supportsDestination:(MTLCaptureDestination)destination {
  return settings.capture_enabled && destination == MTLCaptureDestinationGPUTraceDocument;
}
- (BOOL)startCaptureWithDescriptor:(MTLCaptureDescriptor*)descriptor error:(NSError**)error {
  require(descriptor.captureObject != nil, "a capture has no object");
  if (![self supportsDestination:descriptor.destination]) {
    return refuse(error, kNotSupported, "capture layer is not inserted");
  }
  require(descriptor.outputURL != nil, "a capture to a document has no URL");
  const std::string path = descriptor.outputURL->_path;
  const std::lock_guard lock(trace_mutex);
  if (!trace_path.empty()) return refuse(error, kAlreadyCapturing, "already capturing");
  if (!path.ends_with(".gputrace") || mkdir(path.c_str(), S_IRWXU) != 0) {
    return refuse(error, kInvalidDescriptor, "cannot create the document");
  }
  trace_path = path;
  ++trace_number;
  traced_commands = 0;
  return YES;
}
- (void)stopCapture {
  const std::lock_guard lock(trace_mutex);
  require(!trace_path.empty(), "a capture was stopped that had not started");
  std::ofstream(trace_path + "/commands") << traced_commands;
  trace_path.clear();
}
@end
