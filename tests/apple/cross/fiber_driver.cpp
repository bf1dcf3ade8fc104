// Checks what a fiber switch must preserve on arm64. Prints what it found wrong, or "ok".
#include <cstdint>
#include <cstdio>
#include <initializer_list>

#include "backends/cpu/fiber.h"

namespace {

using mk::cpu::Fiber;

constexpr unsigned kFibers = 4;
constexpr unsigned kRounds = 3;
constexpr unsigned kRegisters = 19;  // x19 to x29, then d8 to d15.

/// Sets every callee-saved register from `seed`, calls `function`, and stores what they then hold.
extern "C" void call_with_marked_registers(void (*function)(Fiber*), Fiber* argument, uint64_t seed,
                                           uint64_t* after);
asm(R"(
  .text
  .p2align 2
  .globl call_with_marked_registers
call_with_marked_registers:
  stp x30, x3, [sp, #-16]!
  .irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29
    str x\n, [sp, #-16]!
    mov x\n, x2
    add x2, x2, #1
  .endr
  .irp n, 8, 9, 10, 11, 12, 13, 14, 15
    str d\n, [sp, #-16]!
    fmov d\n, x2
    add x2, x2, #1
  .endr
  mov x9, x0
  mov x0, x1
  blr x9
  ldr x3, [sp, #19 * 16 + 8]
  add x3, x3, #19 * 8
  .irp register, d15, d14, d13, d12, d11, d10, d9, d8, x29, x28, x27, x26, x25, x24, x23, x22, x21, x20, x19
    str \register, [x3, #-8]!
    ldr \register, [sp], #16
  .endr
  ldp x30, x3, [sp], #16
  ret
)");

bool failed = false;

void expect(bool condition, const char* what) {
  if (!condition) std::printf("wrong: %s\n", what);
  failed |= !condition;
}

void switch_and_check(void (*function)(Fiber*), Fiber* fiber, uint64_t seed) {
  uint64_t after[kRegisters];
  call_with_marked_registers(function, fiber, seed, after);
  for (unsigned i = 0; i < kRegisters; ++i) expect(after[i] == seed + i, "callee-saved register");
}

struct Task {
  explicit Task(unsigned number) : number(number), fiber(number) {}
  uint64_t number;
  unsigned rounds_begun = 0;
  Fiber fiber;
};

void run_task(void* argument) noexcept {
  Task& task = *static_cast<Task*>(argument);
  // qemu does not fault on a misaligned stack pointer, as the hardware does.
  expect(reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) % 16 == 0, "stack alignment");
  for (unsigned round = 1; round <= kRounds; ++round) {
    task.rounds_begun = round;
    switch_and_check([](Fiber* fiber) { fiber->suspend(); }, &task.fiber, 1000 * (task.number + 1));
  }
  task.rounds_begun = kRounds + 1;
}

}  // namespace

int main() {
  Task tasks[kFibers] = {Task(0), Task(1), Task(2), Task(3)};
  // The first pass abandons the fibers half way, and the second reuses them to the end.
  for (unsigned rounds : {1u, kRounds + 1}) {
    for (Task& task : tasks) task.fiber.reset(run_task, &task);
    for (unsigned round = 1; round <= rounds; ++round) {
      for (Task& task : tasks) {
        switch_and_check([](Fiber* fiber) { fiber->resume(); }, &task.fiber, 100);
        expect(task.rounds_begun == round, "order of execution");
      }
    }
  }
  if (!failed) std::puts("ok");
  return failed;
}
