#include "support/oracle.hpp"

using namespace support;

namespace {

TEST(sizes, each_item_runs_once_and_no_other) {
  const auto check = [](index_t n) {
    check_writes(ferry::shape(n), noise<std::uint8_t>(1, n + 300),
                 [](const auto& out) { return [=](index_t i) { ++out[i]; }; });
    check_writes(ferry::shape(n), noise<double>(1, n + 300),
                 [](const auto& out) { return [=](index_t i) { out[i] += double(i); }; });
  };
  for (index_t n = 0; n <= 260; ++n) check(n);
  for (const index_t n : {511, 513, 1021, 4099, 65537}) check(n);
}

TEST(sizes, thin_planes) {
  for (const ferry::shape<2> extents :
       {ferry::shape(0, 5), {5, 0}, {1, 1}, {1, 5003}, {5003, 1}, {2003, 2}, {701, 3}, {3, 17}, {33, 33}})
    check_writes(extents, noise<index_t>(1, extents[0] + 1, extents[1] + 1), [](const auto& out) {
      return [=](index_t y, index_t x) { out(y, x) += y * 10000 + x + 1; };
    });
}

TEST(sizes, thin_boxes) {
  for (const ferry::shape<3> extents : {ferry::shape(0, 3, 3),
                                        {3, 0, 3},
                                        {1, 1, 1},
                                        {2003, 1, 1},
                                        {1, 2003, 1},
                                        {1, 1, 2003},
                                        {31, 17, 2},
                                        {3, 5, 65},
                                        {7, 1, 33}})
    check_writes(extents, noise<index_t>(1, extents[0], extents[1] + 1, extents[2] + 1), [](const auto& out) {
      return [=](index_t z, index_t y, index_t x) { out(z, y, x) += (z * 10000 + y) * 10000 + x + 1; };
    });
}

TEST(sizes, any_integer_type) {
  const auto one = [](index_t) { return 1; };
  EXPECT_EQ(ferry::sum(std::uint8_t(200), one), 200);
  EXPECT_EQ(ferry::sum(short(300), one), 300);
  EXPECT_EQ(ferry::sum(std::size_t(400), one), 400);
  EXPECT_EQ(ferry::sum({3U, std::size_t(5)}, [](index_t, index_t) { return 1; }), 15);
}

TEST(sizes, an_empty_launch_compiles_nothing) {
  const counts counted;
  ferry::for_each({index_t(1) << 62, index_t(1) << 62, 0}, [](index_t, index_t, index_t) { throw 1; });
  EXPECT_EQ(counted.compilations(), 0);
}

TEST(sizes, outputs_larger_than_the_cache) {
  const index_t n = (index_t(160) << 20) / sizeof(index_t) + 5;
  const ferry::array<index_t> whole(n + 2);
  const counts counted;
  ferry::for_each(n, [out = whole.slice(1, n + 1)](index_t i) { out[i] = 3 * i + 1; });
  const auto rows =
      ferry::generate({n / 1001, 1001}, [=](index_t y, index_t x) { return whole[y * 1001 + x + 1] + 1; });
  counted.expect_vectorized();

  const index_t *first = whole.read().data(), *second = rows.read().data();
  index_t wrong = 0;
  for (index_t i = 0; i < n; ++i) wrong += first[i + 1] != 3 * i + 1;
  for (index_t i = 0, count = rows.size(); i < count; ++i) wrong += second[i] != 3 * i + 2;
  EXPECT_EQ(wrong, 0);
  EXPECT_EQ(whole[0], 0);
  EXPECT_EQ(whole[n + 1], 0);
}

} // namespace
