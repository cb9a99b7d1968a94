#include "support/oracle.hpp"

#include <algorithm>
#include <vector>

using namespace support;
using ferry::bfloat16;
using ferry::half;

namespace {

static_assert(sizeof(half) == 2 && std::is_trivially_default_constructible_v<half>);
static_assert(std::same_as<decltype(half() * half()), half> && std::same_as<decltype(half() * 2), float> &&
              std::same_as<decltype(half() + bfloat16()), float> &&
              std::same_as<decltype(0.5 - bfloat16()), double>);
static_assert(half(1).bits() == 0x3c00 && half(-0.0).bits() == 0x8000 && bfloat16(-2).bits() == 0xc000);
static_assert(half(1e30F).bits() == 0x7c00 && bfloat16(-1e300).bits() == 0xff80 && half(1e-300).bits() == 0);
static_assert(half(bfloat16(3)) == 3 && half(1) < half(2));

using half_limits = std::numeric_limits<half>;
using bfloat_limits = std::numeric_limits<bfloat16>;
static_assert(half_limits::max() == 65504 && half_limits::min() == 0x1p-14 &&
              half_limits::denorm_min() == 0x1p-24 && half_limits::epsilon() == 0x1p-10 &&
              half_limits::digits10 == 3 && half_limits::max_digits10 == 5 &&
              half_limits::min_exponent10 == -4 && half_limits::max_exponent10 == 4);
static_assert(bfloat_limits::lowest() == -0x1.fep127 && bfloat_limits::epsilon() == 0x1p-7 &&
              bfloat_limits::min_exponent == -125 && bfloat_limits::min_exponent10 == -37 &&
              bfloat_limits::max_exponent10 == 38);

// Each is just past a tie, by less than a double can hold.
static_assert(bfloat16((1LL << 62) + (1LL << 54) + 1) == 0x1.02p62 &&
              bfloat16((1LL << 62) + (1LL << 54)) == 0x1p62 &&
              bfloat16(-(1LL << 62) - (1LL << 54) - 1) == -0x1.02p62 &&
              bfloat16((1ULL << 63) + (3ULL << 55) - 1) == 0x1.02p63);

/// The value of some bits, by the format's definition.
template <class T>
double defined_value(unsigned bits) {
  using limits = std::numeric_limits<T>;
  const int fraction = limits::digits - 1, exponent = int(bits & 0x7fffU) >> fraction;
  const int digits = int(bits) % (1 << fraction) + (exponent > 0 ? 1 << fraction : 0);
  double size = std::ldexp(digits, std::max(exponent, 1) + 1 - limits::max_exponent - fraction);
  if (exponent == 2 * limits::max_exponent - 1) size = digits == 1 << fraction ? INFINITY : NAN;
  return bits >> 15 ? -size : size;
}

template <class T>
double defined_rounding(double value) {
  using limits = std::numeric_limits<T>;
  if (!std::isfinite(value) || value == 0) return value;
  const double unit = std::ldexp(1, std::max(std::ilogb(value) + 1, limits::min_exponent) - limits::digits);
  const double nearest = std::nearbyint(value / unit) * unit;
  return std::abs(nearest) > limits::max() ? std::copysign(INFINITY, value) : nearest;
}

/// `kernel` gives `wanted(i)` on vector lanes, and on the host.
template <class Kernel, class Wanted>
void expect_values(index_t n, Kernel kernel, Wanted wanted, place where = place::current()) {
  const counts counted;
  const auto got = ferry::generate(n, kernel).to_vector();
  counted.expect(lanes::vector, where);
  for (index_t i = 0; i < n; ++i)
    if (!same<double>(got[i], wanted(i)) || !same<double>(kernel(i), wanted(i)))
      return fail("element " + std::to_string(i) + " is " + testing::PrintToString(float(got[i])), where);
}

template <class T>
class sixteen_bits : public testing::Test {};
using formats = testing::Types<half, bfloat16>;
TYPED_TEST_SUITE(sixteen_bits, formats);

TYPED_TEST(sixteen_bits, every_value_widens_exactly) {
  expect_values(
      1 << 16, [](index_t i) { return float(TypeParam::from_bits(std::uint16_t(i))); },
      [](index_t i) { return defined_value<TypeParam>(unsigned(i)); });
}

/// Every value, every tie between two, and the numbers on either side of each tie.
template <class T, class Source>
void expect_rounding() {
  std::vector<Source> values{Source(NAN), Source(INFINITY), std::numeric_limits<Source>::lowest(),
                             std::numeric_limits<Source>::denorm_min()};
  for (unsigned bits = 0; bits < 1U << 16; ++bits) {
    const double own = defined_value<T>(bits), next = defined_value<T>(bits + 1);
    if (!std::isfinite(own)) continue;
    const auto tie = Source(own + (std::isinf(next) ? own - defined_value<T>(bits - 1) : next - own) / 2);
    values.insert(values.end(),
                  {Source(own), tie, std::nextafter(tie, Source(0)), std::nextafter(tie, 2 * tie)});
  }
  const ferry::array<Source> in(values);
  expect_values(
      in.size(), [=](index_t i) { return T(in[i]); },
      [&](index_t i) { return defined_rounding<T>(values[i]); });
}

TYPED_TEST(sixteen_bits, floats_and_doubles_round_once_to_nearest_even) {
  expect_rounding<TypeParam, float>();
  expect_rounding<TypeParam, double>();
}

TYPED_TEST(sixteen_bits, arithmetic_is_correctly_rounded) {
  const auto compute = []<class T>(T a, T b, index_t i) {
    return i % 4 == 0 ? a + b : i % 4 == 1 ? a - b : i % 4 == 2 ? a * b : a /= b;
  };
  expect_values(
      1 << 18,
      [=](index_t i) {
        return compute(TypeParam::from_bits(std::uint16_t(hash(i))), TypeParam::from_bits(hash(i) >> 16), i);
      },
      [=](index_t i) {
        return defined_rounding<TypeParam>(
            compute(defined_value<TypeParam>(hash(i) & 0xffffU), defined_value<TypeParam>(hash(i) >> 16), i));
      });
}

// An optimizer may turn these into operations on its own 16-bit type.
TEST(half, exact_functions_and_conversions_match_the_host) {
  const auto kernel = [](index_t i) {
    const half a = half::from_bits(std::uint16_t(hash(i))), b = half::from_bits(hash(i) >> 16);
    const half choices[] = {std::floor(a),
                            std::round(a),
                            std::sqrt(a),
                            std::abs(a),
                            std::copysign(a, b),
                            std::max(a, b),
                            std::fma(a, b, a),
                            std::fmod(a, b),
                            float(double(a) / 3 + b),
                            std::int8_t(i),
                            std::abs(a) < 99 ? int(a) : 0,
                            i * i};
    return choices[i % 12];
  };
  expect_values(1 << 16, kernel, kernel);
}

TEST(half, works_in_arrays_and_reductions) {
  const ferry::array<half> values(items);
  ferry::for_each(items, [=](index_t i) { values[i] += std::sqrt(half(i % 3 * (i % 3))); });
  EXPECT_EQ(ferry::sum(items, [=](index_t i) { return values[i]; }).bits(), half(items - 1).bits());
  EXPECT_EQ(ferry::reduce(items, 0.5F, std::plus<>{}, [=](index_t i) { return values[i]; }), items - 0.5F);
}

} // namespace
