#include <ferry/ferry.hpp>

using ferry::index_t;

index_t helper(index_t i) { return EDITION * i; }

index_t helper_sum(index_t n) {
  return ferry::sum(n, [](index_t i) { return 10 * helper(i); });
}
