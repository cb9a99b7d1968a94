// Small tables that all items read alike, which a GPU keeps in constant memory.
#include "support/oracle.hpp"

#include <array>
#include <thread>

using namespace support;

namespace {

constexpr index_t many = 1 << 14;

auto polynomial(const ferry::array<unsigned>& factors, index_t step = 1) {
  return [=](index_t i) {
    unsigned value = 0;
    for (index_t k = 0; k < factors.size(); k += step) value = value * unsigned(i) + factors[k];
    return value;
  };
}

TEST(tables, of_any_size_and_alignment) {
  const auto all = noise<unsigned>(1, 3000);
  for (const auto& [first, last] : {std::pair{0, 5}, {1, 2049}, {3, 2052}, {7, 7}})
    check_values(ferry::shape(many), polynomial(all.slice(first, last), last / 5), lanes::any);
}

TEST(tables, show_what_was_last_written) {
  const auto factors = noise<unsigned>(2, 6);
  for (int turn = 0; turn < 2; ++turn) {
    check_values(ferry::shape(many), polynomial(factors), lanes::any);
    ferry::for_each(factors.size(), [=](index_t k) { factors[k] += 5; });
  }
}

TEST(tables, more_than_fit_and_of_every_kind) {
  static constexpr std::array<double, 5> weights{1, 4, 6, 4, 1};
  const std::array<char, 5> letters{'f', 'e', 'r', 'r', 'y'};
  const std::vector<short> shorts{5, 4, 3, 2, 1};
  const auto a = noise<int>(3, 5), b = noise<int>(4, 5), c = noise<int>(5, 5);
  check_values(
      ferry::shape(many),
      [=, &shorts](index_t i) {
        double sum = 0;
        for (index_t k = 0; k < a.size(); ++k)
          sum += weights[k] * letters[k] * shorts[k] + (a[k] ^ i) + b[k] * c[k];
        return sum;
      },
      lanes::any);
}

TEST(tables, one_that_the_item_also_writes_stays_where_it_is) {
  const ferry::array<int> whole(4), part = whole.slice(0, 3), out(many);
  ferry::for_each(many, [=](index_t i) {
    if (i != 77) return;
    for (index_t k = 0; k < part.size(); ++k) whole[k + 1] = part[k] + 2;
    out[i] = 1;
  });
  EXPECT_EQ(whole.to_vector(), (std::vector{0, 2, 4, 6}));
}

TEST(tables, launches_from_several_threads_each_see_their_own) {
  const auto work = [](index_t seed) {
    for (int turn = 0; turn < 3; ++turn)
      check_values(ferry::shape(many), polynomial(noise<unsigned>(seed, 4)), lanes::any);
  };
  const std::jthread other(work, 6);
  work(7);
}

} // namespace
