#include "support/library_call.hpp"
#include "support/oracle.hpp"
#include "support/reference_tree.hpp"

#include <array>
#include <complex>
#include <functional>

using namespace support;

namespace {

constexpr index_t lengths[] = {1, 2, 3, 15, 16, 17, 63, 65, 255, 1024, 1025, 4099, 100003};

/// x -> scale * x + shift. Composition is associative, and does not commute.
struct affine {
  std::uint32_t scale, shift;
  bool operator==(const affine&) const = default;
};

constexpr auto compose = [](affine f, affine g) {
  return affine{g.scale * f.scale, g.scale * f.shift + g.shift};
};

affine map_at(index_t i) { return {hash(i) | 1, hash(~i)}; }

affine composed(affine init, index_t n) {
  for (index_t i = 0; i < n; ++i) init = compose(init, map_at(i));
  return init;
}

TEST(reductions, operands_keep_their_order) {
  const affine init{3, 4};
  const counts counted;
  for (const index_t n : lengths)
    EXPECT_EQ(ferry::reduce(n, init, compose, [](index_t i) { return map_at(i); }), composed(init, n)) << n;
  counted.expect_vectorized();
  EXPECT_EQ(counted.launches(), index_t(std::size(lengths)));
}

TEST(reductions, planes_and_boxes_are_in_row_major_order) {
  const affine init{5, 6};
  for (const auto [d, h, w] : {ferry::shape(1, 1, 1), {3, 7, 67}, {2, 900, 1}, {1, 2, 3001}, {11, 13, 5}}) {
    const auto in_plane = [=](index_t y, index_t x) { return map_at(y * w + x); };
    const auto in_box = [=](index_t z, index_t y, index_t x) { return map_at((z * h + y) * w + x); };
    EXPECT_EQ(ferry::reduce({h, w}, init, compose, in_plane), composed(init, h * w));
    EXPECT_EQ(ferry::reduce({d, h, w}, init, compose, in_box), composed(init, d * h * w));
  }
}

TEST(reductions, init_is_used_once) {
  const auto one = [](index_t) { return 1; };
  for (const index_t n : {0, 1, 2, 100, 1000003})
    EXPECT_EQ(ferry::reduce(n, 1000, std::plus<>{}, one), 1000 + n);
}

TEST(reductions, no_identity_is_assumed) {
  const auto first = [](index_t a, index_t) { return a; };
  const auto last = [](index_t, index_t b) { return b; };
  const auto larger = [](index_t a, index_t b) { return a < b ? b : a; };
  const auto value = [](index_t i) { return -5 - i; };
  for (const index_t n : lengths) {
    EXPECT_EQ(ferry::reduce(n, index_t(7), first, value), 7);
    EXPECT_EQ(ferry::reduce(n, index_t(7), last, value), -4 - n);
    EXPECT_EQ(ferry::reduce(n, index_t(-99), larger, value), -5);
  }
}

template <class T>
void check_sums_against_the_tree() {
  for (const index_t n : lengths) {
    const auto in = noise<T>(1, n);
    EXPECT_EQ(ferry::sum(n, [=](index_t i) { return in[i]; }), reference_tree(in.to_vector(), std::plus<>{}))
        << n;
  }
}

TEST(reductions, sums_have_the_bits_of_the_reference_tree) {
  const counts counted;
  check_sums_against_the_tree<float>();
  check_sums_against_the_tree<double>();
  const auto box = noise<float>(2, 5, 37, 67);
  EXPECT_EQ(ferry::sum(box.shape(), [=](index_t z, index_t y, index_t x) { return box(z, y, x); }),
            reference_tree(box.to_vector(), std::plus<>{}));
  counted.expect_vectorized();
}

TEST(reductions, a_sum_has_the_error_of_pairwise_summation) {
  const index_t n = 20000003; // a serial sum of floats is 4% off by here
  EXPECT_NEAR(ferry::sum(n, [](index_t) { return 0.1F; }), n * double(0.1F), n * 0.1 * 25 * 0x1p-24);
}

TEST(reductions, narrow_values_are_summed_wide) {
  EXPECT_EQ(ferry::sum(100000, [](index_t i) { return i % 4 == 0; }), 25000);
  EXPECT_EQ(ferry::sum(100000, [](index_t) { return std::uint8_t(200); }), 20000000);
  EXPECT_EQ(ferry::reduce(100, 0.5, std::plus<>{}, [](index_t) { return 1 << 30; }), 100 * 0x1p30 + 0.5);
}

TEST(reductions, empty_shapes) {
  EXPECT_EQ(ferry::sum(0, [](index_t) { return 1.5; }), 0);
  EXPECT_EQ(ferry::reduce({4, 0}, 9, std::plus<>{}, [](index_t, index_t) { return 1; }), 9);
}

TEST(reductions, booleans_and_complex_numbers) {
  for (const index_t odd_one : {index_t(0), items - 1, items})
    EXPECT_EQ(ferry::reduce(items, true, std::logical_and<>{}, [=](index_t i) { return i != odd_one; }),
              odd_one == items);
  EXPECT_EQ(ferry::sum(100, [](index_t i) { return std::complex<float>(float(i), 1); }),
            std::complex<float>(4950, 100));
}

TEST(reductions, an_operation_with_captures_and_branches) {
  const auto in = noise<int>(1, 5003);
  const auto lower = [=](index_t a, index_t b) { return in[b] < in[a] ? b : a; };
  index_t wanted = 0;
  for (index_t i = 0; i < in.size(); ++i) wanted = lower(wanted, i);
  EXPECT_EQ(ferry::reduce(in.size(), index_t(0), lower, [](index_t i) { return i; }), wanted);
}

TEST(reductions, large_values) {
  using bins = std::array<int, 300>;
  const auto add = [](bins a, const bins& b) {
    for (std::size_t k = 0; k < a.size(); ++k) a[k] += b[k];
    return a;
  };
  const auto one_hot = [](index_t i) {
    bins counted{};
    ++counted[hash(i) % 300];
    return counted;
  };
  bins wanted{};
  for (index_t i = 0; i < items; ++i) ++wanted[hash(i) % 300];
  EXPECT_EQ(ferry::reduce(items, bins{}, add, one_hot), wanted);
}

TEST(reductions, histograms) {
  using bins = std::array<int, 256>;
  const auto merge = [](bins a, const bins& b) {
    for (std::size_t k = 0; k < a.size(); ++k) a[k] += b[k];
    return a;
  };
  const bins total = ferry::reduce(300, bins{}, merge, [](index_t i) {
    bins one{};
    one[i % 256] = 1;
    return one;
  });
  for (int k = 0; k < 256; ++k) EXPECT_EQ(total[k], k < 44 ? 2 : 1);
}

TEST(reductions, strings) {
  has_exits_on_gpus();
  for (const index_t w : {0, 1, 7, 300}) {
    const auto text = [](index_t z, index_t y, index_t x) {
      return std::to_string(z * 10000 + y * 1000 + x);
    };
    std::string wanted = "start";
    serial_for_each(ferry::shape(2, 3, w), [&](index_t z, index_t y, index_t x) { wanted += text(z, y, x); });
    EXPECT_EQ(ferry::reduce({2, 3, w}, std::string("start"), std::plus<>{}, text), wanted);
  }
  EXPECT_EQ(ferry::sum(12, [](index_t i) { return std::to_string(i); }), "01234567891011");
}

TEST(reductions, steps_that_are_part_interior_and_part_border) {
  has_exits_on_gpus();
  for (const index_t w : {1003, 64, 33, 257}) {
    const auto a = noise<float>(1, 37, w);
    const auto edge = [=](index_t y, index_t x) {
      // The last item of each row exits, and so finishes its step late.
      return x + 1 == w ? static_cast<float>(library_call(y))
                        : a(y, x + 1) * a(y, std::max<index_t>(x - 1, 0));
    };
    EXPECT_EQ(ferry::sum(a.shape(), edge),
              0 + reference_tree(ferry::generate(a.shape(), edge).to_vector(), std::plus<>{}));
  }
}

TEST(reductions, into_an_array) {
  const ferry::array<index_t> out(4);
  const index_t init = 5;
  ferry::reduce_into(out.slice(0, 1), 100, init, std::plus<>{}, [](index_t i) { return i; });
  ferry::reduce_into(out.slice(1, 2), {3, 4}, init, std::plus<>{}, [=](index_t, index_t) { return out[0]; });
  ferry::reduce_into(out.slice(2, 3), {2, 0, 4}, init, std::plus<>{},
                     [](index_t, index_t, index_t x) { return x; });
  EXPECT_EQ(out.to_vector(), (std::vector<index_t>{4955, 12 * 4955 + 5, 5, 0}));
  expect_error<ferry::usage_error>(
      [&] { ferry::reduce_into(out, 3, init, std::plus<>{}, [](index_t i) { return i; }); },
      {"reduce_into: shape 4 does not match shape 1"});
}

TEST(reductions, side_effects_happen_once_for_each_item) {
  const ferry::array<int> visits(items);
  EXPECT_EQ(ferry::sum(items, [=](index_t i) { return ++visits[i]; }), items);
  EXPECT_EQ(visits.to_vector(), std::vector<int>(items, 1));
}

} // namespace
