#include "libraries.hpp"

#include <atomic>

using ferry::index_t;

namespace {

std::atomic<int> calls = 0;

// The test's file has a function and a functor of the same names.
index_t local_value(index_t i) { return 100 * i; }

struct local_functor {
  index_t operator()(index_t i) const { return local_value(i); }
};

} // namespace

int helper_scale = 1;

int collatz_steps(index_t start) {
  int steps = 0;
  for (; start > 1; ++steps) start = start % 2 ? 3 * start + 1 : start / 2;
  return steps;
}

int scaled_steps(index_t start) { return helper_scale * collatz_steps(start) + int(local_value(start)); }
int checked_half(const ferry::array<int>& values, index_t i) { return values[i] / 2; }
int call_count() { return calls; }
void count_call() { ++calls; }
index_t inline_kernel_from_helpers(index_t n) { return inline_kernel(n); }
index_t local_kernel_from_helpers(index_t n) { return ferry::sum(n, local_functor{}); }
