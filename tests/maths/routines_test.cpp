/// Checks the scalar maths routines against libm in long double. It is built with and without FMA.
/// FERRY_MATHS_SAMPLES sets the number of samples per range, and prints the worst error of each function.

#include "compiler/library/maths.cpp" // NOLINT(bugprone-suspicious-include): the entries have no header.
#include "maths/accuracy.hpp"
#include "maths/complex_accuracy.hpp"

extern "C" bool ferry_has_fma() { return FERRY_TEST_FMA != 0; }
extern "C" bool ferry_has_ldexp() { return FERRY_TEST_FMA != 0; }

namespace {

using namespace accuracy;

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
#define CHECK_COMPLEX(name, bound)                                                                           \
  check_complex<TypeParam>(                                                                                  \
      #name, entry<TypeParam>(ferry_c##name##f, ferry_c##name), [](auto z) { return std::name(z); }, bound)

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

TYPED_TEST(routines, gamma_functions_are_accurate) {
  using real = TypeParam;
  CHECK_UNARY(tgamma, 10);
  worst_error<real> positive, negative;
  for_each_argument<real>([&](real x) {
    int sign = 0, wanted_sign = 0;
    const real got = entry<real>(ferry_lgammaf_r, ferry_lgamma_r)(x, &sign);
    const wide want = lgammal_r(x, &wanted_sign);
    ASSERT_TRUE(std::isnan(x) || sign == wanted_sign) << x;
    // Near its negative zeros, the error is absolute.
    if (x < 0 && std::abs(want) < 1)
      negative.add(static_cast<double>(std::abs(got - want) / limits<real>::epsilon()), got, want, {x});
    else
      (x < 0 ? negative : positive).add(got, want, {x});
  });
  positive.expect_within(16, "lgamma");
  negative.expect_within(16, "lgamma below zero");
}

TYPED_TEST(routines, representable_factorials_are_exact) {
  TypeParam factorial = 1;
  for (int n = 1; n <= (maths::is_float<TypeParam> ? 14 : 23); factorial *= n++)
    EXPECT_EQ(maths::tgamma(static_cast<TypeParam>(n)), factorial);
}

TYPED_TEST(routines, complex_functions_are_accurate) {
  CHECK_COMPLEX(exp, 5);
  CHECK_COMPLEX(log, 5);
  CHECK_COMPLEX(sqrt, 3);
  CHECK_COMPLEX(proj, 0);
  CHECK_COMPLEX(sin, 5);
  CHECK_COMPLEX(cos, 5);
  CHECK_COMPLEX(tan, 10);
  CHECK_COMPLEX(sinh, 5);
  CHECK_COMPLEX(cosh, 5);
  CHECK_COMPLEX(tanh, 10);
  CHECK_COMPLEX(asin, 7);
  CHECK_COMPLEX(acos, 7);
  CHECK_COMPLEX(atan, 7);
  CHECK_COMPLEX(asinh, 7);
  CHECK_COMPLEX(acosh, 7);
  CHECK_COMPLEX(atanh, 7);
  check_complex_power<TypeParam>(entry<TypeParam>(ferry_cpowf, ferry_cpow), 4);
}

#ifdef __x86_64__ // elsewhere libgcc fuses some operations
TYPED_TEST(routines, complex_quotients_have_the_bits_of_libgcc) {
  check_complex_quotient<TypeParam>(entry<TypeParam>(ferry___divsc3, ferry___divdc3));
}
#endif

TYPED_TEST(routines, numbers_come_apart_as_in_libm) {
  using real = TypeParam;
  CHECK_UNARY(logb, 0);
  for_each_argument<real>([](real x) {
    ASSERT_EQ(entry<real>(ferry_ilogbf, ferry_ilogb)(x), std::ilogb(x)) << x;
    int exponent = 1, wanted_exponent = 0;
    ASSERT_EQ(
        ulp_error(entry<real>(ferry_frexpf, ferry_frexp)(x, &exponent), std::frexp(x, &wanted_exponent)), 0)
        << x;
    ASSERT_EQ(exponent, wanted_exponent) << x;
    real whole = 1, wanted_whole = 0;
    ASSERT_EQ(ulp_error(entry<real>(ferry_modff, ferry_modf)(x, &whole), std::modf(x, &wanted_whole)), 0)
        << x;
    ASSERT_EQ(ulp_error(whole, wanted_whole), 0) << x;
  });
}

TYPED_TEST(routines, remainders_match_libm) {
  using real = TypeParam;
  CHECK_BINARY(fmod, 0);
  CHECK_BINARY(remainder, 0);
  for_each_pair<real>([](real x, real y) {
    int quotient = 0, wanted = 0;
    const real rest = entry<real>(ferry_remquof, ferry_remquo)(x, y, &quotient);
    ASSERT_EQ(ulp_error(rest, std::remquo(x, y, &wanted)), 0) << x << ' ' << y;
    ASSERT_TRUE(std::isnan(rest) || quotient % 8 == wanted % 8) << x << ' ' << y;
  });
}

TYPED_TEST(routines, exact_functions_match_libm) {
  using real = TypeParam;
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
  EXPECT_EQ(maths::scalbln(real(3), -1), 1.5);
  EXPECT_EQ(maths::scalbln(real(3), 1L << 32), limits<real>::infinity());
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
    check(std::round(random.across_binades<double>(10, 60)));
  }
  // No number is nearer to one than these.
  const auto hardest = maths::by_type<real>(16367173 * 0x1p72F, 6381956970095103 * 0x1p797);
  worst.add(maths::cos(hardest), std::cos(wide{hardest}), {hardest});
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
