// Just enough of an Objective-C runtime for code that clang compiled for Apple's. Classes are used
// as the compiler laid them out, and selectors are their names.
#pragma once

#include <cstddef>
#include <cstdint>

namespace stand_in::objc {

struct Method {
  const char* selector;
  const char* types;
  void* implementation;
};

struct MethodList {
  uint32_t entry_size;
  uint32_t count;  ///< Of the Methods that follow.
};

struct ClassData {
  uint32_t flags;
  uint32_t instance_start;
  uint32_t instance_size;
  const void* ivar_layout;
  const char* name;
  const MethodList* methods;
};

struct Class {
  const Class* isa;
  const Class* superclass;
  const void* cache;
  const void* vtable;
  const ClassData* data;
};

struct Object {
  const Class* isa;
};

/// Null unless `cls` itself defines it.
void* own_method(const Class* cls, const char* selector);

/// Zeroed memory with one reference, counted under `kind`. `destroy` runs after the last release.
Object* new_object(size_t size, const char* kind, void (*destroy)(Object*));
/// Fails unless `object` is alive, and this process may use Metal.
void require_usable(const Object* object);
/// From now on, forked children may not.
void note_metal_opened();
/// False for a block on the stack or in static storage, which has no reference count.
bool is_counted(const Object* object);

extern "C" {
Object* objc_retain(Object* object);
void objc_release(Object* object);
}

}  // namespace stand_in::objc
