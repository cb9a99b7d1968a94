// What the other files and libraries of this folder define.
#pragma once

#include <ferry/ferry.hpp>

/// In helpers.cpp.
int collatz_steps(ferry::index_t start);
int scaled_steps(ferry::index_t start);
int checked_half(const ferry::array<int>& values, ferry::index_t i);
int call_count();
void count_call();
extern int helper_scale;
ferry::index_t inline_kernel_from_helpers(ferry::index_t n);
ferry::index_t local_kernel_from_helpers(ferry::index_t n);

/// In library.cpp, which is built as a static library, a shared one and a loadable module.
extern "C" ferry::index_t library_sum(ferry::index_t n);
extern "C" void library_fail();
ferry::index_t library_helper(ferry::index_t i);

/// Several files hold a copy of this kernel, and all must share one static variable.
inline ferry::index_t inline_kernel(ferry::index_t n) {
  static ferry::index_t calls = 0;
  ++calls;
  return ferry::sum(n, [](ferry::index_t) { return calls; });
}
