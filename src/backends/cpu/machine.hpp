#pragma once

#include "runtime/backend.hpp"

namespace ferry::detail::cpu {

/// Describes this CPU, as narrowed by FERRY_CPU and FERRY_THREADS.
device_info describe_machine();

/// While it lives, this thread rounds to nearest and keeps subnormals, whatever its caller chose.
class ieee_mode {
public:
  ieee_mode();
  ieee_mode(const ieee_mode&) = delete;
  ~ieee_mode();

private:
  std::uint64_t callers_;
};

/// Tells the core that this thread is spinning.
inline void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  asm volatile("yield");
#endif
}

} // namespace ferry::detail::cpu
