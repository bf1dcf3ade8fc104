// The part of libdispatch that the project uses, as Objective-C++ sees it.
#pragma once

#import <Foundation/Foundation.h>

@protocol OS_dispatch_object <NSObject>
@end
@protocol OS_dispatch_data <OS_dispatch_object>
@end
@protocol OS_dispatch_queue <OS_dispatch_object>
@end

typedef NSObject<OS_dispatch_object>* dispatch_object_t;
typedef NSObject<OS_dispatch_data>* dispatch_data_t;
typedef NSObject<OS_dispatch_queue>* dispatch_queue_t;
typedef void (^dispatch_block_t)(void);

#define DISPATCH_DATA_DESTRUCTOR_DEFAULT nullptr

// Expands to a message, as Apple's does, so that ARC rejects it.
#define dispatch_release(object) [(object) release]

extern "C" dispatch_data_t dispatch_data_create(const void* buffer, size_t size,
                                                dispatch_queue_t queue, dispatch_block_t destructor)
    __attribute__((ns_returns_retained));
