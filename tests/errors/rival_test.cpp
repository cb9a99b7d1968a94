// A hot kernel may move between vector and scalar code, in the middle of a launch. That must not show.
#include "support/library_call.hpp"
#include "support/oracle.hpp"

using namespace support;

namespace {

constexpr index_t many = 200003;
constexpr int repeats = 40; // with an exit in most items, enough to make the kernel hot

TEST(rival, results_side_effects_and_exit_counts_stay_exact) {
  const ferry::array<int> visits(many);
  const auto kernel = [=](index_t i) {
    ++visits[i];
    return i % 8 == 0 ? i : library_call(i) + (i % 2 ? library_call(1) : 1);
  };
  const index_t exiting = many - ferry::ceil_div(many, 8);
  for (int round = 0; round < repeats; ++round) {
    const counts counted;
    ASSERT_EQ(ferry::sum(many, kernel), many * (many - 1) / 2 + exiting);
    ASSERT_EQ(counted.resumed(), exiting);
    ASSERT_EQ(counted.compilations(), unless_precompiled(round == 0 ? 2 : 0));
  }
  EXPECT_EQ(visits.to_vector(), std::vector<int>(many, repeats));
}

TEST(rival, what_it_assumed_of_one_launch_is_not_used_for_another) {
  const auto always_short = noise<int>(1, many, 3);
  for (const index_t length : {20, 4, 5}) {
    const auto other = noise<int>(2, many, length);
    for (int round = 0; round < (length == 4 ? repeats : 1); ++round)
      check_values(ferry::shape(many), [=](index_t i) {
        const std::uint64_t large = (static_cast<__uint128_t>(hash(i)) << 70) % (2 * i + 1); // slow on lanes
        return always_short(i, 2) + other(i, other.extent(1) - 1) + large;
      });
  }
}

TEST(rival, the_lowest_failure_still_wins) {
  const ferry::array<index_t> out(many);
  for (index_t round = 0; round < repeats; ++round) {
    const index_t first_bad = many - 1 - 977 * round;
    out.fill(-1);
    expect_error<std::range_error>(
        [&] {
          ferry::for_each(many, [=](index_t i) {
            if (i % 8 != 0 && library_call(i) >= first_bad) throw std::range_error(std::to_string(i) + "!");
            out[i] = i;
          });
        },
        {std::to_string(first_bad + (first_bad % 8 == 0)) + "!"});
    for (index_t i = 0; i < first_bad; ++i) ASSERT_EQ(out[i], i);
  }
}

} // namespace
