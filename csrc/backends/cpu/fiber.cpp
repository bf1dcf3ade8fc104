#include "backends/cpu/fiber.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>

#include "runtime/errors.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

// swapcontext would do, but it makes a system call for each switch and macOS has deprecated it.
extern "C" {
/// Pushes the callee-saved registers, stores the stack pointer in `*from`, and pops `to`'s.
void mk_fiber_switch(void** from, void* to);
/// Where a new fiber first returns to. Calls the function and argument in its saved registers.
void mk_fiber_trampoline();
}

#ifdef __APPLE__
#define MK_ASM_FUNCTION(name) \
  ".p2align 4\n.globl _" name "\n.private_extern _" name "\n_" name ":\n"
#else
#define MK_ASM_FUNCTION(name) \
  ".p2align 4\n.globl " name "\n.hidden " name "\n.type " name ", %function\n" name ":\n"
#endif

namespace {

// clang-format off
#if defined(__x86_64__)
// Words in a saved frame: r15, r14, r13, r12, rbx, rbp and the return address.
constexpr size_t kFrameWords = 7;
constexpr size_t kFunctionWord = 3;
constexpr size_t kArgumentWord = 4;
constexpr size_t kReturnWord = 6;
asm(".text\n"
    MK_ASM_FUNCTION("mk_fiber_switch")
    "pushq %rbp\n pushq %rbx\n pushq %r12\n pushq %r13\n pushq %r14\n pushq %r15\n"
    "movq %rsp, (%rdi)\n"
    "movq %rsi, %rsp\n"
    "popq %r15\n popq %r14\n popq %r13\n popq %r12\n popq %rbx\n popq %rbp\n"
    // A `ret` would be mispredicted every time, since it goes to another stack's caller.
    "popq %rcx\n jmpq *%rcx\n"
    MK_ASM_FUNCTION("mk_fiber_trampoline")
    "movq %rbx, %rdi\n callq *%r12\n ud2\n");
#elif defined(__aarch64__)
// Words in a saved frame: x19 to x30, then d8 to d15.
constexpr size_t kFrameWords = 20;
constexpr size_t kFunctionWord = 0;
constexpr size_t kArgumentWord = 1;
constexpr size_t kReturnWord = 11;
asm(".text\n"
    MK_ASM_FUNCTION("mk_fiber_switch")
    "sub sp, sp, #160\n"
    "stp x19, x20, [sp]\n stp x21, x22, [sp, #16]\n stp x23, x24, [sp, #32]\n"
    "stp x25, x26, [sp, #48]\n stp x27, x28, [sp, #64]\n stp x29, x30, [sp, #80]\n"
    "stp d8, d9, [sp, #96]\n stp d10, d11, [sp, #112]\n"
    "stp d12, d13, [sp, #128]\n stp d14, d15, [sp, #144]\n"
    "mov x2, sp\n str x2, [x0]\n"
    "mov sp, x1\n"
    "ldp x19, x20, [sp]\n ldp x21, x22, [sp, #16]\n ldp x23, x24, [sp, #32]\n"
    "ldp x25, x26, [sp, #48]\n ldp x27, x28, [sp, #64]\n ldp x29, x30, [sp, #80]\n"
    "ldp d8, d9, [sp, #96]\n ldp d10, d11, [sp, #112]\n"
    "ldp d12, d13, [sp, #128]\n ldp d14, d15, [sp, #144]\n"
    "add sp, sp, #160\n ret\n"
    MK_ASM_FUNCTION("mk_fiber_trampoline")
    "mov x0, x20\n blr x19\n brk #0\n");
#else
#error "The CPU device needs an x86-64 or arm64 processor."
#endif
// clang-format on

// Only the pages that a kernel touches take memory.
constexpr size_t kStackSize = size_t{256} * 1024;
// A multiple of every page size in use.
constexpr size_t kGuardSize = size_t{64} * 1024;
constexpr size_t kMappingSize = kGuardSize + kStackSize;

// AddressSanitizer must be told of each change of stack, and of frames that will never return.
#ifdef __SANITIZE_ADDRESS__
void before_switch(void** state, const void* stack, size_t size) {
  __sanitizer_start_switch_fiber(state, stack, size);
}
void after_switch(void* state, const void** old_stack, size_t* old_size) {
  __sanitizer_finish_switch_fiber(state, old_stack, old_size);
}
void forget_frames(void* lowest, std::byte* top) {
  if (lowest) __asan_unpoison_memory_region(lowest, top - static_cast<std::byte*>(lowest));
}
#else
void before_switch(void** /*state*/, const void* /*stack*/, size_t /*size*/) {}
void after_switch(void* /*state*/, const void** /*old_stack*/, size_t* /*old_size*/) {}
void forget_frames(void* /*lowest*/, std::byte* /*top*/) {}
#endif

}  // namespace

namespace mk::cpu {

Fiber::Fiber(unsigned number) : stagger_(size_t{number} % 32 * 128) {
  void* mapping = mmap(nullptr, kMappingSize, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED || mprotect(mapping, kGuardSize, PROT_NONE) != 0) {
    if (mapping != MAP_FAILED) munmap(mapping, kMappingSize);
    throw MemoryError("out of memory for the stacks of a threadgroup; use a smaller group");
  }
  mapping_ = static_cast<std::byte*>(mapping);
}

Fiber::~Fiber() {
  forget_frames(stack_pointer_, mapping_ + kMappingSize);
  munmap(mapping_, kMappingSize);
}

void Fiber::reset(Function function, void* argument) {
  forget_frames(stack_pointer_, mapping_ + kMappingSize);
  function_ = function;
  argument_ = argument;
  // Popping this frame leaves the stack 16-byte aligned, as both processors need for a call.
  auto* frame = reinterpret_cast<uintptr_t*>(mapping_ + kMappingSize - stagger_) - kFrameWords;
  std::fill_n(frame, kFrameWords, 0);
  frame[kFunctionWord] = reinterpret_cast<uintptr_t>(&Fiber::start);
  frame[kArgumentWord] = reinterpret_cast<uintptr_t>(this);
  frame[kReturnWord] = reinterpret_cast<uintptr_t>(&mk_fiber_trampoline);
  stack_pointer_ = frame;
}

void Fiber::resume() {
  void* state = nullptr;
  before_switch(&state, mapping_ + kGuardSize, kStackSize);
  mk_fiber_switch(&resumer_stack_pointer_, stack_pointer_);
  after_switch(state, nullptr, nullptr);
}

void Fiber::suspend() {
  void* state = nullptr;
  before_switch(&state, resumer_stack_, resumer_stack_size_);
  mk_fiber_switch(&stack_pointer_, resumer_stack_pointer_);
  after_switch(state, &resumer_stack_, &resumer_stack_size_);
}

void Fiber::start(Fiber* self) {
  after_switch(nullptr, &self->resumer_stack_, &self->resumer_stack_size_);
  self->function_(self->argument_);
  before_switch(nullptr, self->resumer_stack_, self->resumer_stack_size_);
  mk_fiber_switch(&self->stack_pointer_, self->resumer_stack_pointer_);
}

}  // namespace mk::cpu
