#include "support/oracle.hpp"

#include <algorithm>
#include <bit>
#include <complex>
#include <numeric>
#include <optional>
#include <random>
#include <string_view>
#include <tuple>
#include <variant>

using namespace support;

namespace {

TEST(library_types, complex_elements) {
  const auto in = noise<float>(1, 2 * items).reinterpret<std::complex<float>>();
  const std::complex<float> turn(0.6F, 0.8F);
  check_vectorized([=](index_t i) { return std::conj(in[i]) * turn + in[items - 1 - i] * 2.0F; });
}

TEST(library_types, variant) {
  using number = std::variant<char, int, double>;
  const ferry::array<number> in(items);
  for (int i = 0; i < items; ++i) in[i] = i % 3 == 0 ? number(char(i)) : i % 5 ? number(i) : number(i / 8.0);
  check_vectorized(
      [=](index_t i) { return std::visit([](auto value) { return number(value + value); }, in[i]); });
}

TEST(library_types, optional_tuple_and_string_view) {
  const std::string_view text = "the quick brown fox";
  check_vectorized([=](index_t i) {
    std::optional<std::tuple<char, index_t>> found;
    if (i % 3) found.emplace(text[i % text.size()], i);
    const auto [letter, number] = found.value_or(std::tuple('?', index_t(0)));
    return letter * 10000 + number;
  });
}

TEST(library_types, bits_and_numeric) {
  check_vectorized([](index_t i) {
    const std::uint32_t v = hash(i) >> i % 32;
    return std::popcount(v) + std::countl_zero(v) * 64 + std::countr_zero(std::uint64_t(v)) * 4096 +
           std::rotl(v, int(i)) + __builtin_bswap32(v) + std::gcd(v, 360U);
  });
}

TEST(library_types, overflow_builtins) {
  check_vectorized([](index_t i) {
    int product = 0;
    unsigned total = 0;
    const bool first = __builtin_mul_overflow(int(hash(i)) >> 9, int(i), &product);
    const bool second = __builtin_add_overflow(hash(i), hash(i + 1), &total);
    return (first ? 0 : product) + (second ? 1 : total);
  });
}

TEST(library_types, integers_of_128_bits) {
  check_result(
      [](index_t i) { return std::uint64_t(__uint128_t(~hash(i)) * 0x9e3779b97f4a7c15U * i >> 64); });
}

TEST(library_types, long_double) {
  has_exits_on_gpus();
  check_result([](index_t i) { return double((1.0L + i * 0x1p-60L) - 1.0L); });
}

TEST(library_types, algorithms_on_captured_ranges) {
  std::vector<int> sorted = noise<int>(1, 100).to_vector();
  std::sort(sorted.begin(), sorted.end());
  check_vectorized([&](index_t i) {
    const auto at = std::lower_bound(sorted.begin(), sorted.end(), i);
    return std::accumulate(sorted.begin(), at, index_t(0)) +
           std::count_if(at, sorted.end(), [](int value) { return value % 2; });
  });
}

TEST(library_types, random_uniform) {
  check_vectorized([](index_t i) {
    std::minstd_rand engine(hash(i));
    return std::uniform_real_distribution<float>(-1, 1)(engine) +
           std::uniform_real_distribution<double>()(engine);
  });
  check_result([](index_t i) {
    std::mt19937 engine(hash(i));
    return std::uniform_int_distribution<int>(-5, 1000)(engine);
  });
}

TEST(library_types, random_normal) {
  const auto draw = [](index_t i) {
    std::minstd_rand engine(hash(i));
    return std::normal_distribution<double>()(engine);
  };
  const counts counted;
  const auto got = ferry::generate(items, draw);
  counted.expect_vectorized();
  for (index_t i = 0; i < items; ++i) ASSERT_NEAR(got[i], draw(i), 1e-14); // it takes a logarithm
}

TEST(library_types, comparisons_and_searches_of_bytes) {
  const std::array<int, 5> wanted{0, 1, 0, 1, 0};
  check_result([=](index_t i) {
    const std::array<int, 5> own{0, int(i & 1), 0, int(i >> 1 & 1), 0};
    const std::string_view text(i % 3 ? "ferry boat" : "ship");
    return (own == wanted) + 2 * text.find(char('a' + i % 26));
  });
}

TEST(library_types, doubles_from_a_mersenne_twister) {
  check_result([](index_t i) {
    std::mt19937 bits(i);
    return std::uniform_real_distribution<double>(-1, 1)(bits);
  });
}

} // namespace
