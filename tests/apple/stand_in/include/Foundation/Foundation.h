// The part of Foundation that the project uses. `make headers` holds it to Apple's declarations.
#pragma once

#include <stddef.h>
#include <stdint.h>

#if __has_include(<Availability.h>)
#include <Availability.h>
#elif !defined(__MAC_OS_X_VERSION_MAX_ALLOWED)
#define __MAC_OS_X_VERSION_MAX_ALLOWED 150000  // NOLINT(bugprone-reserved-identifier)
#endif

#ifndef nil
#define nil nullptr
#endif
#define YES __objc_yes
#define NO __objc_no

typedef bool BOOL;  // As on arm64.
typedef long NSInteger;
typedef unsigned long NSUInteger;

@protocol NSObject
#if !__has_feature(objc_arc)
- (instancetype)retain;
- (oneway void)release;
- (instancetype)autorelease;
#endif
@end

__attribute__((objc_root_class, visibility("default")))
@interface NSObject<NSObject> {
  Class isa;
}
+ (instancetype)alloc;
+ (instancetype)new;
- (instancetype)init;
@end

@interface NSString : NSObject
+ (instancetype)stringWithUTF8String:(const char*)characters;
@property(readonly) const char* UTF8String __attribute__((objc_returns_inner_pointer));
@end

@interface NSURL : NSObject
+ (NSURL*)fileURLWithPath:(NSString*)path;
@end

@interface NSError : NSObject
@property(readonly) NSInteger code;
@property(readonly) NSString* localizedDescription;
@end

@interface NSArray<__covariant ObjectType> : NSObject
@property(readonly) NSUInteger count;
- (ObjectType)objectAtIndex:(NSUInteger)index;
@end

@interface NSDictionary<__covariant KeyType, __covariant ObjectType> : NSObject
@property(readonly) NSUInteger count;
@property(readonly) NSArray<ObjectType>* allValues;
@end

@interface NSProcessInfo : NSObject
+ (NSProcessInfo*)processInfo;
@property(readonly) NSString* operatingSystemVersionString;
@end

#include <dispatch/dispatch.h>
