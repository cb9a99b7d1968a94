#pragma once

#include <cstddef>

namespace stand_in {

inline constexpr std::size_t stack_bytes = std::size_t{1} << 20;

/// Saves the running code's place in `*from`, and goes on from `to`. `swapcontext` would make a system call.
extern "C" void stand_in_switch(void** from, void* to);

/// A stack, borrowed from a pool. It may be dropped with code suspended on it, whose destructors never run.
class fiber {
public:
  /// The first switch to `place` calls `body`, which must not return.
  explicit fiber(void (*body)());
  fiber(const fiber&) = delete;
  ~fiber();

  void* place;

private:
  std::byte* top_;
};

} // namespace stand_in
