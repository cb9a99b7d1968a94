// Lanes divide integers as floating-point numbers, which must be exact.
#include "support/oracle.hpp"

#include <limits>

using namespace support;

namespace {

template <class T>
class division_of : public testing::Test {};
using integer_types =
    testing::Types<std::int16_t, std::uint16_t, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>;
TYPED_TEST_SUITE(division_of, integer_types);

/// The neighbours of each power of two, of either sign, and multiples of numbers whose reciprocals round
/// badly.
template <class T>
ferry::array<T> awkward_values() {
  std::vector<T> values;
  for (unsigned bit = 0; bit < 8 * sizeof(T); ++bit)
    for (const std::uint64_t factor : {1, 3, 49})
      for (const int offset : {-1, 0, 1}) {
        const std::uint64_t value = (factor << bit) + offset;
        values.insert(values.end(), {static_cast<T>(value), static_cast<T>(-value)});
      }
  return ferry::array(values);
}

template <class T>
std::array<T, 2> divide(T a, T b) {
  if (b == 0 || (a == std::numeric_limits<T>::min() && b == T(-1))) return {};
  return {T(a / b), T(a % b)};
}

TYPED_TEST(division_of, by_a_divisor_that_lanes_share_or_do_not) {
  const auto values = awkward_values<TypeParam>();
  const ferry::shape pairs(values.size(), values.size());
  check_values(pairs, [=](index_t y, index_t x) { return divide(values[x], values[y]); });
  check_values(pairs, [=](index_t y, index_t x) { return divide(values[y], values[x]); });
}

} // namespace
