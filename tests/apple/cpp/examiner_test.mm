// Faults planted in a small Metal program, each of which the stand-in must catch.
#include <sys/wait.h>
#include <unistd.h>

#include <mutex>

#include "fixture.h"
#include "probes_metal.h"

namespace {

constexpr MTLSize kOne = {1, 1, 1};
constexpr uint32_t kFive = 5;

/// A correct program up to its dispatch: `add`, bound in an open encoder.
struct Program {
  id<MTLDevice> device = MTLCreateSystemDefaultDevice();
  id<MTLCommandQueue> queue = [device newCommandQueue];
  id<MTLLibrary> library = probes_metal::createLibrary(device);
  id<MTLBuffer> buffer = new_buffer(64);
  id<MTLCommandBuffer> commands;
  id<MTLComputeCommandEncoder> encoder;

  Program() { begin(buffer); }

  id<MTLBuffer> new_buffer(NSUInteger size, MTLResourceOptions options = {}) const {
    return [device newBufferWithLength:size options:options];
  }
  id<MTLBuffer> wrap(void* pointer, NSUInteger size = getpagesize()) const {
    return [device newBufferWithBytesNoCopy:pointer length:size options:{} deallocator:nil];
  }
  void compile(MTLCompileOptions* options) const {
    const auto* source = reinterpret_cast<const char*>(mk_bundle_probes.units[0].source.data);
    [device newLibraryWithSource:[NSString stringWithUTF8String:source]
                         options:options
                           error:nullptr];
  }
  void choose(const char* name) const {
    id<MTLFunction> function = [library newFunctionWithName:[NSString stringWithUTF8String:name]];
    [encoder setComputePipelineState:[device newComputePipelineStateWithFunction:function
                                                                           error:nullptr]];
  }
  void begin(id<MTLBuffer> values) {
    commands = [queue commandBuffer];
    encoder = [commands computeCommandEncoder];
    choose("add");
    bind(values, 0, 3);
    [encoder setBytes:&kFive length:sizeof kFive atIndex:1];
  }
  void bind(id<MTLBuffer> values, NSUInteger offset, NSUInteger slot) const {
    [encoder setBuffer:values offset:offset atIndex:slot];
  }
  void dispatch(MTLSize groups = kOne, MTLSize size = kOne) const {
    [encoder dispatchThreadgroups:groups threadsPerThreadgroup:size];
  }
  void commit() const {
    dispatch();
    [encoder endEncoding];
    [commands commit];
  }
  void blit(NSUInteger offset, NSUInteger size) const {
    [[[queue commandBuffer] blitCommandEncoder] copyFromBuffer:buffer
                                                  sourceOffset:offset
                                                      toBuffer:new_buffer(64)
                                             destinationOffset:0
                                                          size:size];
  }
};

MTLCompileOptions* options_with_version() {
  MTLCompileOptions* options = [MTLCompileOptions new];
  options.languageVersion = MTLLanguageVersion3_1;
  return options;
}

struct Fault {
  const char* breach;
  void (*plant)(Program& p);
};

// One fault to a line or a few reads better than the formatter's layout.
// clang-format off
constexpr Fault kFaults[] = {
    {"a buffer is empty", [](Program& p) { p.new_buffer(0); }},
    {"bytes is over the limit", [](Program& p) { p.new_buffer(p.device.maxBufferLength + 1); }},
    {"pointer is misaligned", [](Program& p) { p.wrap(map_pages().get() + 4); }},
    {"whole number of pages", [](Program& p) { p.wrap(map_pages().get(), 64); }},
    {"has no contents", [](Program& p) {
       [p.new_buffer(4, MTLResourceStorageModePrivate) contents];
     }},
    {"may be stale", [](Program& p) { [p.new_buffer(4, MTLResourceStorageModeManaged) contents]; }},
    {"freed before its work ran", [](Program& p) {
       auto pages = map_pages();
       p.bind(p.wrap(pages.get()), 0, 3);
       p.commit();
       pages.reset();
       [p.commands waitUntilCompleted];
     }},
    {"belongs to another GPU", [](Program& p) {
       p.bind((__bridge id)stand_in::new_foreign_buffer(&kFive, 4, kShared, true), 0, 3);
       p.commit();
     }},

    {"lacks its container", [](Program& p) {
       [p.device newLibraryWithData:dispatch_data_create("BC", 2, nullptr, nullptr) error:nullptr];
     }},
    {"language version is not set", [](Program& p) { p.compile(nil); }},
    {"math mode is not set", [](Program& p) { p.compile(options_with_version()); }},
    {"math mode is not that of", [](Program& p) {
       MTLCompileOptions* options = options_with_version();
       options.fastMathEnabled = YES;
       p.compile(options);
     }},
    {"needs macOS 15", [](Program&) {
       settings.system_version = 14;
       options_with_version().mathMode = MTLMathModeSafe;
     }},
    {"nil function", [](Program& p) { p.choose("absent"); }},
    {"unspecialised function", [](Program& p) {
       settings.optional_constants = 1;
       p.choose("add");
     }},

    {"has a misaligned offset", [](Program& p) { p.bind(p.buffer, 2, 3); p.dispatch(); }},
    {"for the constant address space", [](Program& p) {
       p.choose("widen");
       p.bind(p.buffer, 2, 0);
       p.dispatch();
     }},
    {"outside its buffer", [](Program& p) { p.bind(p.buffer, 64, 3); }},
    {"less than one element", [](Program& p) { p.bind(p.new_buffer(2), 0, 3); p.dispatch(); }},
    {"no buffer slot 31", [](Program& p) { p.bind(p.buffer, 0, 31); }},
    {"limit of 4 KB", [](Program& p) {
       [p.encoder setBytes:map_pages(2).get() length:4097 atIndex:1];
     }},
    {"given inline bytes", [](Program& p) {
       [p.encoder setBytes:&kFive length:4 atIndex:3];
       p.dispatch();
     }},
    {"unbound slot", [](Program& p) { p.choose("twice"); p.dispatch(); }},
    {"overlaps", [](Program& p) { p.bind(p.buffer, 0, 1); p.dispatch(); }},
    {"multiple of 16", [](Program& p) { [p.encoder setThreadgroupMemoryLength:12 atIndex:0]; }},
    {"has no threadgroup memory", [](Program& p) {
       p.choose("reverse");
       p.bind(p.buffer, 0, 0);
       p.dispatch();
     }},
    {"threadgroup memory are over", [](Program& p) {
       [p.encoder setThreadgroupMemoryLength:32784 atIndex:0];
       p.dispatch();
     }},
    {"group is empty", [](Program& p) { p.dispatch({1, 0, 1}); }},
    {"over 32 bits", [](Program& p) { p.dispatch({1UL << 31U, 1, 1}, {2, 1, 1}); }},
    {"limit of 896", [](Program& p) {
       settings.max_group_size = 896;
       p.choose("add");
       p.dispatch(kOne, {30, 30, 1});
     }},
    {"has no pipeline", [](Program& p) {
       [[[p.queue commandBuffer] computeCommandEncoder] dispatchThreads:kOne
                                                  threadsPerThreadgroup:kOne];
     }},
    {"not aligned to 4 bytes", [](Program& p) { p.blit(2, 4); }},
    {"leaves its buffer", [](Program& p) { p.blit(4, 64); }},

    {"encoder left open", [](Program& p) { [p.commands commit]; }},
    {"released while still open", [](Program& p) {
       @autoreleasepool { [[p.queue commandBuffer] computeCommandEncoder]; }
     }},
    {"two open encoders", [](Program& p) { [p.commands blitCommandEncoder]; }},
    {"after endEncoding", [](Program& p) { [p.encoder endEncoding]; p.dispatch(); }},
    {"second commit", [](Program& p) { p.commit(); [p.commands commit]; }},
    {"handler was added after commit", [](Program& p) {
       p.commit();
       [p.commands addCompletedHandler:^(id) {}];
     }},
    {"wait without a commit", [](Program& p) { [p.commands waitUntilCompleted]; }},
    {"64 unfinished", [](Program& p) { for (int i = 0; i < 64; ++i) [p.queue commandBuffer]; }},
    {"its own fence", [](Program& p) {
       id<MTLFence> fence = [p.device newFence];
       [p.encoder updateFence:fence];
       [p.encoder waitForFence:fence];
     }},
    {"race on one memory", [](Program& p) {
       p.commit();
       p.begin(p.wrap([p.buffer contents]));
       p.commit();
     }},
    {"handler waits", [](Program& p) {
       [p.commands addCompletedHandler:^(id<MTLCommandBuffer> done) { [done waitUntilCompleted]; }];
       p.commit();
       stand_in::run_committed();
     }},
    {"handler is stuck", [](Program& p) {
       static std::mutex mutex;
       settings.handler_milliseconds = 50;
       [p.commands addCompletedHandler:^(id) { const std::lock_guard lock(mutex); }];
       p.commit();
       const std::lock_guard lock(mutex);
       [p.commands waitUntilCompleted];
     }},

    {"after its last release", [](Program& p) {
       void* gone = (__bridge_retained void*)[p.device newFence];
       stand_in::release(gone);
       stand_in::release(gone);
     }},
};
// clang-format on

using Examiner = StandInTest;

TEST_F(Examiner, CatchesEachPlantedFault) {
  for (const Fault& fault : kFaults) {
    const auto run = [&] {
      @autoreleasepool {
        Program program;
        fault.plant(program);
        _exit(0);  // The program is unfinished, so its destruction would be a breach too.
      }
    };
    EXPECT_DEATH(run(), fault.breach) << fault.breach;
  }
}

TEST_F(Examiner, PassesACorrectProgramAndRunsItOnlyWhenWaitedFor) {
  @autoreleasepool {
    const Program program;
    auto& value = *static_cast<uint32_t*>([program.buffer contents]);
    value = 1;
    program.commit();
    EXPECT_EQ(value, 1);
    [program.commands waitUntilCompleted];
    EXPECT_EQ(value, 6);
  }
}

TEST_F(Examiner, CatchesAnAutoreleaseWithNoPool) {
  EXPECT_DEATH([NSString stringWithUTF8String:"x"], "NSString was autoreleased with no pool");
}

TEST_F(Examiner, CountsALeak) {
  void* leaked = (__bridge_retained void*)[MTLCompileOptions new];
  EXPECT_EQ(stand_in::live_objects(), (Census{{"MTLCompileOptions", 1}}));
  stand_in::release(leaked);
}

TEST_F(Examiner, CountsAPoolThatAnExceptionLeftUndrained) {
  @autoreleasepool {
    const auto throw_from_pool = [] {
      @autoreleasepool {
        throw std::runtime_error([NSString stringWithUTF8String:"x"].UTF8String);
      }
    };
    EXPECT_THROW(throw_from_pool(), std::runtime_error);
    EXPECT_EQ(stand_in::live_objects()["autorelease pool"], 2);
  }
}

TEST_F(Examiner, CatchesUseInAForkedChild) {
  const auto use_in_child = [] {
    @autoreleasepool {
      id<MTLDevice> device = MTLCreateSystemDefaultDevice();
      if (fork() == 0) _exit(device.hasUnifiedMemory ? 0 : 1);
      wait(nullptr);
      _exit(1);
    }
  };
  EXPECT_DEATH(use_in_child(), "used in a forked child");
}

}  // namespace
