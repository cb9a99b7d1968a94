/// Checks the scalar maths routines against libm in long double. It is built with and without FMA.
/// FERRY_MATHS_SAMPLES sets the number of samples per range, and prints the worst error of each function.

#include "compiler/library/maths.cpp" // NOLINT(bugprone-suspicious-include): the entries have no header.

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <iomanip>
#include <iostream>
#include <limits>
#include <numbers>
#include <random>
#include <sstream>
#include <string>
#include <type_traits>
#include <vector>

extern "C" bool ferry_has_fma() { return FERRY_TEST_FMA != 0; }

namespace {

namespace maths = ferry::maths;
using wide = long double;
template <class T>
using limits = std::numeric_limits<T>;

const char* requested_samples() { return std::getenv("FERRY_MATHS_SAMPLES"); }

long sample_count() { return requested_samples() != nullptr ? std::stol(requested_samples()) : 6000; }

/// The distance in ULP. A result of the wrong class or sign is infinitely far.
template <class T>
double ulp_error(T got, wide want) {
  constexpr double wrong = limits<double>::infinity();
  if (std::isnan(got) || std::isnan(want)) {
    return std::isnan(got) && std::isnan(want) ? 0 : wrong;
  }
  if (std::signbit(got) != std::signbit(want)) {
    return wrong;
  }
  if (want == 0 || std::isinf(want)) {
    return got == want ? 0 : wrong;
  }
  // Overflow counts as the first power of two that is out of range.
  const wide top = 2 * std::ldexp(wide{1}, limits<T>::max_exponent - 1);
  const wide expected = std::min(std::abs(want), top);
  const int exponent = std::clamp(std::ilogb(expected) + 1, limits<T>::min_exponent, limits<T>::max_exponent);
  const wide distance = std::abs(std::min<wide>(std::abs(got), top) - expected);
  return static_cast<double>(std::ldexp(distance, limits<T>::digits - exponent));
}

/// Special values, and the values at which a routine changes method, with their neighbours and negatives.
template <class T>
std::vector<T> edge_values() {
  using limit = limits<T>;
  std::vector<T> centres = {limit::min(),
                            limit::epsilon(),
                            limit::max(),
                            limit::max() / 4,
                            1 / limit::epsilon(),
                            2 / limit::epsilon(),
                            4 / limit::epsilon(),
                            std::log(limit::max()),
                            std::log(limit::min()),
                            std::log(limit::denorm_min()),
                            std::acosh(limit::max()),
                            std::numbers::sqrt2_v<T>,
                            std::numbers::pi_v<T>};
  for (const double x : {0., 0.5, 0.625, 1., 2., 3., 4., 6., 10.125, 20., 27.3125, 128., 150., 1024., 1075.,
                         0x1p17, 0x1p40, 0x1p50}) {
    centres.push_back(static_cast<T>(x));
  }
  std::vector<T> values = {limit::quiet_NaN(), -limit::quiet_NaN()};
  for (const T centre : centres) {
    for (const T x : {std::nextafter(centre, T(0)), centre, std::nextafter(centre, limit::infinity())}) {
      values.insert(values.end(), {x, -x});
    }
  }
  return values;
}

class sampler {
public:
  /// Any bit pattern, so that every exponent is as likely as any other.
  template <class T>
  T any() {
    return std::bit_cast<T>(static_cast<maths::bits<T>>(engine_()));
  }

  template <class T>
  T between(wide low, wide high) {
    return static_cast<T>(low + (high - low) * 0x1p-64L * static_cast<wide>(engine_()));
  }

  /// Either sign, and a magnitude whose logarithm is uniform.
  template <class T>
  T across_binades(int low, int high) {
    const auto exponent = static_cast<int>(std::floor(between<double>(low, high)));
    return std::copysign(std::ldexp(between<T>(1, 2), exponent), any<T>());
  }

private:
  std::mt19937_64 engine_{1};
};

/// The worst error of one function so far, and where it arose.
template <class T>
class worst_error {
public:
  void add(T got, wide want, std::initializer_list<T> arguments) {
    const double error = ulp_error(got, want);
    if (error <= error_) {
      return;
    }
    error_ = error;
    std::ostringstream text;
    text << std::setprecision(limits<T>::max_digits10);
    for (const T x : arguments) {
      text << x << ' ';
    }
    text << "gives " << got << " for " << want;
    place_ = text.str();
  }

  void expect_within(double bound, const char* name) const {
    EXPECT_LE(error_, bound) << name << ": " << place_;
    if (requested_samples() != nullptr) {
      std::cout << name << (maths::is_float<T> ? " float " : " double ") << error_ << " ULP: " << place_
                << '\n';
    }
  }

private:
  double error_ = 0;
  std::string place_;
};

template <class T>
void check_unary(const char* name, T (*routine)(T), wide (*reference)(wide), double bound) {
  worst_error<T> worst;
  const auto check = [&](T x) { worst.add(routine(x), reference(x), {x}); };
  std::ranges::for_each(edge_values<T>(), check);
  sampler random;
  const wide exp_range = -std::log(wide{limits<T>::denorm_min()});
  for (long i = sample_count(); i > 0; --i) {
    check(random.any<T>());
    check(random.across_binades<T>(-limits<T>::digits - 4, limits<T>::digits + 4));
    check(1 + random.across_binades<T>(-limits<T>::digits, 0));
    check(random.between<T>(-2, 2));
    check(random.between<T>(-30, 30));
    check(random.between<T>(-exp_range, exp_range));
  }
  worst.expect_within(bound, name);
}

template <class T>
void check_binary(const char* name, T (*routine)(T, T), wide (*reference)(wide, wide), double bound) {
  worst_error<T> worst;
  const auto check = [&](T x, T y) { worst.add(routine(x, y), reference(x, y), {x, y}); };
  const std::vector<T> edges = edge_values<T>();
  for (const T x : edges) {
    for (const T y : edges) {
      check(x, y);
    }
  }
  sampler random;
  const wide exp_range = -std::log(wide{limits<T>::denorm_min()});
  for (long i = sample_count(); i > 0; --i) {
    const T x = random.any<T>();
    check(x, random.any<T>());
    check(x, x * random.across_binades<T>(-limits<T>::digits, 4));
    const T small = random.between<T>(-4, 4);
    check(small, random.between<T>(-4, 4));
    check(small, std::round(random.between<T>(-40, 40)));
    check(small * std::round(random.between<T>(-1000, 1000)), small);
    // These spread pow's results over the whole range, where an error in the logarithm counts most.
    for (const T base : {std::abs(x), random.between<T>(0.5, 2)}) {
      check(base, random.between<T>(-exp_range, exp_range) / std::log(base));
    }
  }
  worst.expect_within(bound, name);
}

template <class T>
auto entry(auto for_float, auto for_double) {
  if constexpr (maths::is_float<T>) {
    return for_float;
  } else {
    return for_double;
  }
}

#define CHECK_UNARY(name, bound)                                                                             \
  check_unary(#name, entry<TypeParam>(ferry_##name##f, ferry_##name), name##l, bound)
#define CHECK_BINARY(name, bound)                                                                            \
  check_binary(#name, entry<TypeParam>(ferry_##name##f, ferry_##name), name##l, bound)

template <class T>
class routines : public testing::Test {};
using real_types = testing::Types<float, double>;
TYPED_TEST_SUITE(routines, real_types, );

// Each bound is at or below OpenCL's limit, and close enough to the measured error to catch a regression.

TYPED_TEST(routines, exponentials_are_accurate) {
  CHECK_UNARY(exp, 1.5);
  CHECK_UNARY(exp2, 1.5);
  CHECK_UNARY(exp10, 1);
  CHECK_UNARY(expm1, 2);
}

TYPED_TEST(routines, logarithms_are_accurate) {
  CHECK_UNARY(log, 1.5);
  CHECK_UNARY(log2, 2);
  CHECK_UNARY(log10, 2.5);
  CHECK_UNARY(log1p, 1.5);
}

TYPED_TEST(routines, powers_are_accurate) {
  CHECK_BINARY(pow, 3);
  CHECK_UNARY(cbrt, 1);
  CHECK_BINARY(hypot, 1.5);
}

TYPED_TEST(routines, trigonometry_is_accurate) {
  CHECK_UNARY(sin, 2.5);
  CHECK_UNARY(cos, 2.5);
  CHECK_UNARY(tan, 4.5);
  CHECK_UNARY(asin, 2.5);
  CHECK_UNARY(acos, 2);
  CHECK_UNARY(atan, 2);
  CHECK_BINARY(atan2, 2);
}

TYPED_TEST(routines, hyperbolic_functions_are_accurate) {
  CHECK_UNARY(sinh, 2);
  CHECK_UNARY(cosh, 2);
  CHECK_UNARY(tanh, 2);
  CHECK_UNARY(asinh, 2);
  CHECK_UNARY(acosh, 2.5);
  CHECK_UNARY(atanh, 2);
}

TYPED_TEST(routines, error_functions_are_accurate) {
  CHECK_UNARY(erf, 2);
  CHECK_UNARY(erfc, 4);
}

TYPED_TEST(routines, exact_functions_match_libm) {
  using real = TypeParam;
  CHECK_BINARY(fmod, 0);
  check_binary(
      "fdim", entry<real>(ferry_fdimf, ferry_fdim),
      [](wide x, wide y) -> wide { return std::fdim(static_cast<real>(x), static_cast<real>(y)); }, 0);
  check_binary(
      "nextafter", entry<real>(ferry_nextafterf, ferry_nextafter),
      [](wide x, wide y) -> wide { return std::nextafter(static_cast<real>(x), static_cast<real>(y)); }, 0);
}

TYPED_TEST(routines, ldexp_rounds_once) {
  using real = TypeParam;
  worst_error<real> worst;
  const auto check = [&](real x, int n) {
    worst.add(entry<real>(ferry_ldexpf, ferry_ldexp)(x, n), std::ldexp(x, n), {x, static_cast<real>(n)});
  };
  for (const real x : edge_values<real>()) {
    for (const int n : {limits<int>::min(), -2098, -277, -1, 0, 1, 276, 2097, limits<int>::max()}) {
      check(x, n);
    }
  }
  sampler random;
  constexpr int span = 3 * limits<real>::max_exponent;
  for (long i = 10 * sample_count(); i > 0; --i) {
    const real x = random.any<real>();
    check(x, static_cast<int>(random.between<double>(-span, span)));
  }
  worst.expect_within(0, "ldexp");
}

TYPED_TEST(routines, angles_near_a_multiple_of_half_pi_keep_their_precision) {
  using real = TypeParam;
  worst_error<real> worst;
  const auto check = [&](wide quadrant) {
    const auto x = static_cast<real>(quadrant * std::numbers::pi_v<wide> / 2);
    worst.add(maths::sin(x), std::sin(wide{x}), {x});
    worst.add(maths::cos(x), std::cos(wide{x}), {x});
  };
  sampler random;
  for (long i = sample_count(); i > 0; --i) {
    check(static_cast<wide>(i));
    check(std::round(random.across_binades<double>(10, 41)));
  }
  worst.expect_within(2.5, "sin and cos near zeros");
}

TYPED_TEST(routines, representable_powers_are_exact) {
  using real = TypeParam;
  constexpr wide end = 2 / limits<real>::epsilon();
  for (int i = 2; i <= 4096; ++i) {
    const auto base = static_cast<real>(i);
    for (int n = 1; std::pow(wide{base}, n) <= end; ++n) {
      const wide power = std::pow(wide{base}, n);
      ASSERT_EQ(maths::pow(base, static_cast<real>(n)), power) << i << '^' << n;
      ASSERT_EQ(maths::pow(-base, static_cast<real>(n)), n % 2 == 0 ? power : -power) << -i << '^' << n;
    }
    ASSERT_EQ(maths::pow(base * base, real(0.5)), base);
  }
  sampler random;
  for (long i = sample_count(); i > 0; --i) {
    const auto x = random.across_binades<real>(-100, 100);
    ASSERT_EQ(maths::pow(x, real(1)), x);
  }
}

TYPED_TEST(routines, powers_of_two_are_exact) {
  using real = TypeParam;
  for (int n = limits<real>::min_exponent - limits<real>::digits; n < limits<real>::max_exponent; ++n) {
    const real power = std::ldexp(real(1), n);
    ASSERT_EQ(maths::exp2(static_cast<real>(n)), power);
    ASSERT_EQ(maths::pow(real(2), static_cast<real>(n)), power);
    ASSERT_EQ(maths::log2(power), static_cast<real>(n));
  }
}

TYPED_TEST(routines, powers_of_ten_are_exact) {
  using real = TypeParam;
  real power = 1;
  for (int n = 0; n <= (maths::is_float<real> ? 10 : 22); ++n) {
    EXPECT_EQ(maths::exp10(static_cast<real>(n)), power);
    EXPECT_EQ(maths::pow(real(10), static_cast<real>(n)), power);
    EXPECT_EQ(maths::log10(power), static_cast<real>(n));
    EXPECT_EQ(maths::log10(1 / power), static_cast<real>(-n));
    power *= 10;
  }
}

TYPED_TEST(routines, whole_roots_are_exact) {
  using real = TypeParam;
  for (int i = -255; i <= 255; ++i) {
    const auto n = static_cast<real>(i);
    ASSERT_EQ(maths::cbrt(n * n * n), n);
    ASSERT_EQ(maths::hypot(3 * n, 4 * n), 5 * std::abs(n));
  }
}

TYPED_TEST(routines, familiar_values_are_exact) {
  using real = TypeParam;
  constexpr real zero = 0;
  constexpr real one = 1;
  constexpr real pi = std::numbers::pi_v<real>;
  constexpr real infinity = limits<real>::infinity();
  EXPECT_EQ(maths::exp(zero), 1);
  EXPECT_EQ(maths::expm1(-infinity), -1);
  EXPECT_EQ(maths::cos(zero), 1);
  EXPECT_EQ(maths::cos(pi), -1);
  EXPECT_EQ(maths::sin(pi / 2), 1);
  EXPECT_EQ(maths::asin(one), pi / 2);
  EXPECT_EQ(maths::acos(zero), pi / 2);
  EXPECT_EQ(maths::acos(-one), pi);
  EXPECT_EQ(maths::atan(one), pi / 4);
  EXPECT_EQ(maths::atan(infinity), pi / 2);
  EXPECT_EQ(maths::atan2(zero, -zero), pi);
  EXPECT_EQ(maths::atan2(one, zero), pi / 2);
  EXPECT_EQ(maths::atan2(infinity, infinity), pi / 4);
  EXPECT_EQ(maths::cosh(zero), 1);
  EXPECT_EQ(maths::tanh(infinity), 1);
  EXPECT_EQ(maths::erf(infinity), 1);
  EXPECT_EQ(maths::erfc(zero), 1);
  EXPECT_EQ(maths::erfc(-infinity), 2);
  EXPECT_EQ(maths::pow(-one, infinity), 1);
  EXPECT_EQ(maths::pow(one, limits<real>::quiet_NaN()), 1);
  EXPECT_EQ(maths::pow(limits<real>::quiet_NaN(), zero), 1);
}

TYPED_TEST(routines, overflow_gives_infinity) {
  using real = TypeParam;
  constexpr real infinity = limits<real>::infinity();
  for (const real x : {real(1025), limits<real>::max()}) {
    for (const real result : {maths::exp(x), maths::exp2(x), maths::exp10(x), maths::expm1(x), maths::sinh(x),
                              maths::cosh(x), maths::pow(real(2), x)}) {
      EXPECT_EQ(result, infinity);
    }
  }
}

} // namespace
