#include "fiber.hpp"

#include <algorithm>
#include <mutex>
#include <new>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

namespace stand_in {
namespace {

// A suspended fiber's stack ends with the registers that calls preserve.
#if defined(__x86_64__)
constexpr int saved_words = 8, return_word = 6;
asm(R"(
  .pushsection .text
  .globl stand_in_switch
  .hidden stand_in_switch
stand_in_switch:
  .irp r, rbp, rbx, r12, r13, r14, r15
  push %\r
  .endr
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  .irp r, r15, r14, r13, r12, rbx, rbp
  pop %\r
  .endr
  ret
  .popsection
)");
#elif defined(__aarch64__)
constexpr int saved_words = 20, return_word = 0;
asm(R"(
  .pushsection .text
  .globl stand_in_switch
  .hidden stand_in_switch
  .p2align 2
stand_in_switch:
  sub sp, sp, 160
  .set .Lsaved, 160
  .irp r, d8, d9, d10, d11, d12, d13, d14, d15, x19, x20, x21, x22, x23, x24, x25, x26, x27, x28, x29, x30
  .set .Lsaved, .Lsaved - 8
  str \r, [sp, .Lsaved]
  .endr
  mov x2, sp
  str x2, [x0]
  mov sp, x1
  .irp r, x30, x29, x28, x27, x26, x25, x24, x23, x22, x21, x20, x19, d15, d14, d13, d12, d11, d10, d9, d8
  ldr \r, [sp, .Lsaved]
  .set .Lsaved, .Lsaved + 8
  .endr
  add sp, sp, 160
  ret
  .popsection
)");
#endif

class stack_pool {
public:
  std::byte* take() {
    const std::lock_guard lock(mutex_);
    if (!tops_.empty()) {
      std::byte* top = tops_.back();
      tops_.pop_back();
      return top;
    }
    void* memory = mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    mprotect(memory, getpagesize(), PROT_NONE);
    // Staggered, or the tops of all stacks would compete for a few lines of the cache.
    return static_cast<std::byte*>(memory) + stack_bytes - made_++ % 128 * 448;
  }

  void give(std::byte* top) {
    const std::lock_guard lock(mutex_);
    tops_.push_back(top);
  }

private:
  std::mutex mutex_;
  std::vector<std::byte*> tops_;
  std::size_t made_ = 0;
};

stack_pool& stacks = *new stack_pool;

} // namespace

fiber::fiber(void (*body)()) : top_(stacks.take()) {
  void** saved = reinterpret_cast<void**>(top_) - saved_words;
  std::fill_n(saved, saved_words, nullptr);
  saved[return_word] = reinterpret_cast<void*>(body);
  place = static_cast<void*>(saved);
}

fiber::~fiber() { stacks.give(top_); }

} // namespace stand_in
