#include "libraries.hpp"

#include <stdexcept>

using ferry::index_t;

namespace {

index_t launches = 0;

} // namespace

index_t library_helper(index_t i) { return LIBRARY_FACTOR * i; }

index_t library_sum(index_t n) {
  ++launches;
  return ferry::sum(n, [](index_t i) { return launches > 0 ? library_helper(i) : -1; });
}

void library_fail() {
  ferry::for_each(100, [](index_t i) {
    if (i >= 5) throw std::range_error("item " + std::to_string(i) + " of the library");
  });
}
