#pragma once

#include "support/oracle.hpp"

namespace support {

/// `action` moves exactly these bytes, and none on the CPU.
template <class Action>
void expect_moved(index_t up, index_t down, Action action, place where = place::current()) {
  const counts counted;
  action();
  if (counted.uploaded() != up * on_gpu() || counted.downloaded() != down * on_gpu())
    fail(std::to_string(counted.uploaded()) + " bytes went up and " + std::to_string(counted.downloaded()) +
             " came down",
         where);
}

/// 1, 2, 3 and so on, so that no stretch is zero.
inline ferry::array<int> counting(index_t n) {
  ferry::array<int> numbers(n);
  int next = 0;
  for (int& number : numbers.write()) number = ++next;
  return numbers;
}

inline void add(const ferry::array<int>& to, int step, const ferry::options& chosen = {}) {
  ferry::for_each(to.size(), [=](index_t i) { to[i] += step; }, chosen);
}

/// Element `i` is `i + 1 + step`.
inline void expect_counting(const int* values, index_t n, int step, place where = place::current()) {
  for (index_t i = 0; i < n; ++i)
    if (values[i] != i + 1 + step)
      return fail("element " + std::to_string(i) + " is " + std::to_string(values[i]), where);
}

inline void expect_counting(const ferry::array<int>& numbers, int step, place where = place::current()) {
  expect_counting(numbers.read().data(), numbers.size(), step, where);
}

inline constexpr index_t bytes = items * sizeof(int);

inline ferry::options on_cpu() { return {.device = ferry::find_device("cpu")}; }

} // namespace support
