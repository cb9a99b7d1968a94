// Items that each walk a row, launches with thin last axes, and arrays with short rows.
#include "support/oracle.hpp"

#include <algorithm>

using namespace support;

namespace {

template <class T>
class rows_of : public testing::Test {};
using element_types = testing::Types<std::uint8_t, std::int16_t, float, double>;
TYPED_TEST_SUITE(rows_of, element_types);

TYPED_TEST(rows_of, forwards_and_backwards_in_place) {
  for (const index_t length : {67, 1, 2, 15, 16, 17, 32})
    check_writes(ferry::shape(131), noise<TypeParam>(1, 131, length), [=](const auto& a) {
      return [=](index_t y) {
        TypeParam carried = 1;
        for (index_t x = 0; x < length; ++x)
          a(y, x) = carried = static_cast<TypeParam>(carried / 2 + a(y, x));
        for (index_t x = length - 1; x >= 0; --x)
          a(y, x) = carried = static_cast<TypeParam>(carried / 4 - a(y, x));
      };
    });
}

TYPED_TEST(rows_of, different_lengths) {
  const auto in = noise<TypeParam>(2, 131, 50);
  check_writes(ferry::shape(131), noise<TypeParam>(3, 131, 50), [=](const auto& out) {
    return [=](index_t y) {
      const TypeParam* from = &in(y, 0);
      TypeParam *to = &out(y, 0), carried = 0;
      const index_t length = hash(y) % 51;
      for (index_t x = 0; x < length; ++x) to[x] = carried = static_cast<TypeParam>(carried / 2 + from[x]);
    };
  });
}

TEST(rows, a_recurrence_reads_what_it_has_just_written) {
  check_writes(ferry::shape(131), noise<float>(4, 131, 70), [](const auto& a) {
    return [=](index_t y) {
      for (index_t x = 3; x < a.extent(1); ++x) a(y, x) += a(y, x - 3) / 2;
    };
  });
}

TEST(rows, a_row_is_kept_for_an_outer_loop_that_lanes_enter_at_different_times) {
  for (const index_t length : {150, 3, 64, 65}) {
    const auto points = noise<float>(5, 131, length), centres = noise<float>(6, 9, length);
    check_values(ferry::shape(131), [=](index_t i) {
      float total = 0;
      for (index_t c = 0; c < centres.extent(0); ++c)
        if (hash(i + 1000 * c) % 3 == 0)
          for (index_t k = 0; k < points.extent(1); ++k) total = total / 2 + points(i, k) * centres(c, k);
      return total;
    });
  }
}

TEST(rows, a_check_that_fails_in_the_middle_of_a_row) {
  const auto a = noise<float>(7, 131, 40);
  const auto sum_row = [=](index_t y) {
    float total = 0;
    for (index_t x = 0; x < (y == 77 ? 45 : 30 + y % 10); ++x) total += a(y, x);
    return total;
  };
  expect_error<ferry::bounds_error>([&] { ferry::generate(131, sum_row); }, {"index 40 ", "work item 77"});
}

TEST(thin_axes, channels_of_a_picture) {
  for (const index_t channels : {3, 1, 4, 15}) {
    const auto in = noise<std::int16_t>(8, 70, 61, channels);
    check_values(in.shape(), [=](index_t y, index_t x, index_t c) {
      return in(y, std::max<index_t>(x - 1, 0), c) - in(y, (x + 1) % 61, channels - 1 - c) + c * y;
    });
  }
}

TEST(thin_axes, two_at_once_keep_the_order_and_the_names_of_items) {
  const ferry::shape extents(2000, 2, 3);
  check_values(extents, [](index_t z, index_t y, index_t x) { return 100 * z + 10 * y + x; });
  const ferry::array<int> a(15011);
  expect_error<ferry::bounds_error>(
      [&] { ferry::generate(extents, [=](index_t z, index_t y, index_t x) { return a[10 * z + y * x]; }); },
      {"index 15011 ", "work item (1501, 1, 1)"});
}

TEST(short_rows, only_a_few_lengths_are_compiled_in) {
  const counts counted;
  for (index_t length = 1; length <= 16; ++length) {
    const auto in = noise<int>(9, 10007, length);
    check_values(ferry::shape(10007), [=](index_t i) { return in(i, 0) - in(i, in.extent(1) - 1); });
  }
  EXPECT_EQ(counted.compilations(), unless_precompiled(5));
}

} // namespace
