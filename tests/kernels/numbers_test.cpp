#include "support/library_call.hpp"
#include "support/oracle.hpp"

#include <algorithm>
#include <array>
#include <cfenv>
#include <cfloat>
#include <complex>
#include <limits>

using namespace support;

namespace {

template <class T>
ferry::array<T> special_values() {
  using limits = std::numeric_limits<T>;
  return {T(0),
          -T(0),
          T(1),
          T(-1),
          T(2.5),
          T(-0.5),
          T(3.5),
          limits::denorm_min(),
          limits::min(),
          limits::max(),
          limits::infinity(),
          -limits::infinity(),
          limits::quiet_NaN()};
}

void exit_if(bool wanted) {
  if (wanted) library_call(0);
}

TEST(numbers, nothing_is_reassociated) {
  const auto in = noise<float>(1, items);
  check_vectorized([=](index_t i) { return (in[i] + 1e6F) - 1e6F + in[i] * 3.1F * 7.3F; });
  check_vectorized([=](index_t i) {
    float total = 0;
    for (index_t k = 0; k < 100; ++k) total += in[k] * in[i];
    return total;
  });
}

TEST(numbers, division_and_square_root_are_correctly_rounded) {
  const auto in = noise<float>(1, items + 1);
  const float divisor = in[7];
  check_vectorized([=](index_t i) { return in[i] / in[i + 1] + in[i] / divisor + in[i] / 3; });
  check_vectorized([=](index_t i) { return 1 / std::sqrt(in[i]) + std::sqrt(double(in[i + 1]) + 4); });
}

TEST(numbers, exact_functions_of_special_values) {
  const auto in = special_values<float>();
  check_values(ferry::shape(14, in.size(), in.size()), [=](index_t function, index_t y, index_t x) {
    const float a = in[y], b = in[x];
    switch (function) {
    case 0: return a + b * 0;
    case 1: return 0 - a / b;
    case 2: return std::min(a, b);
    case 3: return std::max(a, b);
    case 4: return std::fmin(a, b) + 0; // the sign of a zero is unspecified
    case 5: return std::copysign(a, std::isnan(b) ? 1 : b);
    case 6: return std::floor(b);
    case 7: return std::ceil(b);
    case 8: return std::round(b);
    case 9: return std::rint(b);
    case 10: return std::trunc(b);
    case 11: return std::fmod(a, b);
    case 12: return std::nextafter(a, b);
    default: return float((a < b) + 2 * (a != b) + 4 * !(a >= b) + 8 * std::isfinite(b));
    }
  });
}

TEST(numbers, conversions) {
  const auto wide = [](index_t i) { return (std::uint64_t(hash(i)) << 32 | hash(~i)) >> i % 64; };
  check_vectorized([=](index_t i) { return float(wide(i)) + double(index_t(wide(i))) + float(hash(i)); });
  check_vectorized(
      [=](index_t i) { return std::uint64_t(double(wide(i)) * 0.99) ^ unsigned(hash(i) * 0.99F); });
}

TEST(numbers, integer_division_of_any_magnitude) {
  const auto value = [](index_t i) {
    return index_t(std::uint64_t(hash(i)) << 32 | hash(~i)) >> hash(i + 9) % 62;
  };
  check_vectorized(
      [=](index_t i) { return value(i) / (value(i + 1) | 1) ^ int(value(i)) % (int(value(i + 2)) | 2); });
  for (const index_t divisor : {index_t(1), index_t(7), index_t(-3), index_t(1) << 31, INT64_MAX, INT64_MIN})
    check_vectorized([=](index_t i) {
      return value(i) / divisor ^ std::uint64_t(value(i)) % divisor ^ hash(i) / (unsigned(divisor) | 1);
    });
}

#ifdef __x86_64__
std::uint64_t float_mode() { return __builtin_ia32_stmxcsr() & ~0x3fU; }
void set_float_mode(std::uint64_t mode) { __builtin_ia32_ldmxcsr(static_cast<unsigned>(mode)); }
constexpr std::uint64_t flush_bits = 0x8040;
bool device_fuses() { return on_gpu() || ferry::default_device().vector_bits() > 128; }
#else
std::uint64_t float_mode() { return __builtin_arm_rsr64("fpcr"); }
void set_float_mode(std::uint64_t mode) { __builtin_arm_wsr64("fpcr", mode); }
constexpr std::uint64_t flush_bits = 1 << 24;
bool device_fuses() { return true; }
#endif

TEST(numbers, the_callers_mode_neither_applies_nor_changes) {
  const auto in = noise<float>(1, 100003);
  const auto tiny = [=](index_t i) { return in[i] * FLT_MIN / 3 + FLT_TRUE_MIN; };
  const std::uint64_t normal = float_mode();
  std::fesetround(FE_UPWARD);
  const std::uint64_t odd = float_mode() | flush_bits;
  set_float_mode(odd);
  const auto got = ferry::generate(in.size(), tiny);
  const std::uint64_t after = float_mode();
  std::fesetround(FE_TONEAREST);
  set_float_mode(normal);
  EXPECT_EQ(after, odd);
  for (index_t i = 0; i < in.size(); ++i) ASSERT_EQ(got[i], tiny(i));
}

float in_one_expression(float a, float b, float c) {
#pragma clang fp contract(on)
  return a * b + c;
}

float in_two_statements(float a, float b, float c) {
#pragma clang fp contract(on)
  const float product = a * b;
  return product + c;
}

TEST(numbers, one_expression_fuses_exactly_when_the_device_can) {
  has_exits_on_gpus();
  constexpr float near_one = 1 + 0x1p-12F, square = near_one * near_one;
  const float wanted = device_fuses() ? 0x1p-24F : 0;
  const ferry::array<float> in(items);
  in.fill(near_one);
  for (const bool exits : {false, true}) {
    const counts counted;
    const auto got = ferry::generate(items, [=](index_t i) {
      exit_if(exits);
      return std::array{in_one_expression(in[i], in[i], -square), in_one_expression(in[0], in[0], -square),
                        in_one_expression(near_one, near_one, -square),
                        in_two_statements(in[i], in[i], -square), std::fma(in[i], in[i], -square)};
    });
    EXPECT_EQ(counted.fallbacks(), exits && on_gpu());
    for (const auto& results : got.read())
      ASSERT_EQ(results, (std::array{wanted, wanted, wanted, 0.0F, 0x1p-24F}));
  }
}

constexpr int function_count = 12;

/// Arguments are from -4 to 4.
template <class T>
T apply(index_t function, T x) {
  const T positive = std::abs(x);
  switch (function) {
  case 0: return std::exp(x);
  case 1: return std::log(positive);
  case 2: return std::sin(x);
  case 3: return std::cos(x * 1024);
  case 4: return std::tan(x);
  case 5: return std::pow(positive, x);
  case 6: return std::atan2(x, T(1.5));
  case 7: return std::tanh(x);
  case 8: return std::erf(x);
  case 9: return std::cbrt(x);
  case 10: return std::acos(x / 4);
  default: return std::log1p(positive);
  }
}

template <class T>
void check_maths() {
  constexpr double opencl_ulps[function_count] = {3, 3, 4, 4, 5, 16, 6, 5, 16, 2, 4, 2};
  const index_t n = 203;
  const auto in = noise<T>(1, n);
  const auto launch = [=](bool exits) {
    return ferry::generate({function_count, n}, [=](index_t function, index_t i) {
      exit_if(exits);
      return apply(function, in[i]);
    });
  };
  const counts counted;
  const auto vector = launch(false);
  counted.expect_vectorized();
  EXPECT_EQ(counted.resumed() + counted.fallbacks(), 0);
  has_exits_on_gpus();
  for (index_t function = 0; function < function_count; ++function)
    for (index_t i = 0; i < n; ++i) {
      const long double exact = apply<long double>(function, in[i]);
      const long double ulp = std::ldexp(std::numeric_limits<T>::epsilon(), std::ilogb(exact));
      ASSERT_LE(std::abs(vector(function, i) - exact) / ulp, opencl_ulps[function])
          << function << " at " << in[i];
    }

  expect_same(launch(true), vector);
  EXPECT_EQ(counted.resumed(), vector.size());

  // Each row has a uniform argument, which is computed by scalar code.
  const auto uniform = ferry::generate(
      {function_count, n, 2}, [=](index_t function, index_t i, index_t) { return apply(function, in[i]); });
  for (index_t function = 0; function < function_count; ++function)
    for (index_t i = 0; i < n; ++i) ASSERT_EQ(uniform(function, i, 1), vector(function, i)) << function;

  for (index_t i = 0; i < 2; ++i) {
    const auto folded = ferry::generate(function_count, [x = ferry::constant(in[i])](index_t function) {
      return apply(function, x.value());
    });
    for (index_t function = 0; function < function_count; ++function)
      EXPECT_EQ(folded[function], vector(function, i)) << function;
  }
}

TEST(numbers, float_maths_is_accurate_and_the_same_in_all_code) { check_maths<float>(); }
TEST(numbers, double_maths_is_accurate_and_the_same_in_all_code) { check_maths<double>(); }

TEST(numbers, literal_arguments_give_the_bits_of_variable_ones) {
  const auto mix = [](float x) {
    return std::array{std::exp(x), std::sin(x), std::log(x), std::pow(x, 2.5F), std::erf(x)};
  };
  const ferry::array<float> in{0.3F, 1.7F, 2.9F};
  const auto variable = ferry::generate(3, [=](index_t i) { return mix(in[i]); });
  expect_same(
      ferry::generate(3, [=](index_t i) { return i == 0   ? mix(0.3F)
                                                 : i == 1 ? mix(1.7F)
                                                          : mix(2.9F); }),
      variable);
}

template <class T>
void check_complex_arithmetic() {
  using number = std::complex<T>;
  const auto in = noise<T>(1, 2 * items + 2).template reinterpret<number>();
  check_vectorized([=](index_t i) { return in[i] * in[i + 1]; });
  check_vectorized([=](index_t i) { return in[i] / in[i + 1]; });

  const auto special = special_values<T>();
  const index_t n = special.size();
  check_values(ferry::shape(4, n * n, n * n), [=](index_t part, index_t y, index_t x) {
    const number a(special[y / n], special[y % n]), b(special[x / n], special[x % n]);
    const number result = part < 2 ? a * b : a / b;
    return part % 2 ? result.imag() : result.real();
  });
}

TEST(numbers, complex_float_products_and_quotients) { check_complex_arithmetic<float>(); }
TEST(numbers, complex_double_products_and_quotients) { check_complex_arithmetic<double>(); }

TEST(numbers, fast_math_is_close_and_does_not_leak_into_later_launches) {
  const auto in = noise<float>(1, items);
  const auto f = [=](index_t i) { return (in[i] + 100) - 100 + in[i] / 3; };
  const auto fast = ferry::generate(items, f, {.fast_math = true});
  for (index_t i = 0; i < items; ++i) ASSERT_NEAR(fast[i], f(i), 1e-4);
  check_vectorized(f);
}

} // namespace
