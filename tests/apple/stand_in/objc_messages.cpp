// Making instances, and sending them messages.
#include <cstring>
#include <span>

#include "objc_runtime.h"
#include "stand_in.h"

namespace stand_in::objc {
namespace {

constexpr uint32_t kMetaclassFlag = 1;

void call_if_defined(Object* object, const Class* cls, const char* selector) {
  if (void* method = own_method(cls, selector)) {
    reinterpret_cast<void (*)(Object*, const char*)>(method)(object, selector);
  }
}

// clang puts the construction and destruction of instance variables in these two methods.
void construct(Object* object, const Class* cls) {
  if (cls->superclass) construct(object, cls->superclass);
  call_if_defined(object, cls, ".cxx_construct");
}

void destroy(Object* object) {
  for (const Class* cls = object->isa; cls; cls = cls->superclass) {
    call_if_defined(object, cls, ".cxx_destruct");
  }
}

}  // namespace

void* own_method(const Class* cls, const char* selector) {
  const MethodList* list = cls->data->methods;
  if (!list) return nullptr;
  for (const Method& method : std::span(reinterpret_cast<const Method*>(list + 1), list->count)) {
    if (std::strcmp(method.selector, selector) == 0) return method.implementation;
  }
  return nullptr;
}

extern "C" {

char _objc_empty_cache;  // NOLINT(bugprone-reserved-identifier): every class points at it.

Object* objc_alloc(const Class* cls) {
  Object* object = new_object(cls->data->instance_size, cls->data->name, destroy);
  object->isa = cls;
  construct(object, cls);
  return object;
}

// No class here overrides -init.
Object* objc_alloc_init(const Class* cls) { return objc_alloc(cls); }

[[gnu::used, gnu::visibility("hidden")]] void* stand_in_find_method(const Object* receiver,
                                                                    const char* selector) {
  if (!(receiver->isa->data->flags & kMetaclassFlag)) require_usable(receiver);
  for (const Class* cls = receiver->isa; cls; cls = cls->superclass) {
    if (void* method = own_method(cls, selector)) return method;
  }
  breach(mk::text(receiver->isa->data->name, " does not respond to ", selector));
}

}  // extern "C"

// Each looks the method up and jumps to it with the arguments as they were. No method of the
// stand-in takes a floating-point argument, so only the integer registers are saved. A message to
// nil returns zero; for a struct, clang tests for nil itself.
asm(R"(
  .macro send_message receiver, selector
    push %rdi; push %rsi; push %rdx; push %rcx; push %r8; push %r9; push %rax
    mov \receiver, %rdi
    mov \selector, %rsi
    call stand_in_find_method
    mov %rax, %r11
    pop %rax; pop %r9; pop %r8; pop %rcx; pop %rdx; pop %rsi; pop %rdi
    jmp *%r11
  .endm

  .pushsection .text
  .globl objc_msgSend, objc_msgSend_stret
  .hidden objc_msgSend, objc_msgSend_stret
  .type objc_msgSend, @function
  .type objc_msgSend_stret, @function
objc_msgSend:
    test %rdi, %rdi
    jz 1f
    send_message %rdi, %rsi
1:  xor %eax, %eax
    ret
objc_msgSend_stret:
    send_message %rsi, %rdx
  .popsection
)");

}  // namespace stand_in::objc
