// Copying blocks to the heap, as clang's "Block Implementation Specification" lays them out.
// Variables marked __block are left out: code that has one fails to link.
#include <cstring>

#include "objc_runtime.h"

namespace stand_in::objc {

// NOLINTBEGIN(bugprone-reserved-identifier): clang chooses these names.
extern "C" {
Class _NSConcreteStackBlock;
Class _NSConcreteGlobalBlock;
}
// NOLINTEND(bugprone-reserved-identifier)

namespace {

constexpr unsigned kHasCopyAndDispose = 1U << 25U;
constexpr Class kHeapBlock = {};

struct Block : Object {
  struct Descriptor {
    unsigned long reserved;
    unsigned long size;
    void (*copy)(Block* to, Block* from);
    void (*dispose)(Block* block);
  };

  unsigned flags;
  int reserved;
  void* invoke;
  const Descriptor* descriptor;
};

void destroy(Object* object) {
  auto* block = static_cast<Block*>(object);
  if (block->flags & kHasCopyAndDispose) block->descriptor->dispose(block);
}

}  // namespace

bool is_counted(const Object* object) {
  return object->isa != &_NSConcreteStackBlock && object->isa != &_NSConcreteGlobalBlock;
}

extern "C" Object* objc_retainBlock(Block* block) {
  if (!block || block->isa != &_NSConcreteStackBlock) return objc_retain(block);
  auto* copy = static_cast<Block*>(new_object(block->descriptor->size, "block", destroy));
  std::memcpy(copy, block, block->descriptor->size);
  copy->isa = &kHeapBlock;
  if (block->flags & kHasCopyAndDispose) block->descriptor->copy(copy, block);
  return copy;
}

}  // namespace stand_in::objc
