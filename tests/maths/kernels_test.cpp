// Kernels reach the maths routines and their rare paths with no exit. routines_test.cpp checks the accuracy.
#include "support/oracle.hpp"

#include <array>
#include <complex>
#include <limits>

using namespace support;

namespace {

/// Magnitudes of every exponent, subnormal ones included.
template <class T>
ferry::array<T> any_size(index_t seed) {
  using limits = std::numeric_limits<T>;
  const auto values = noise<T>(seed, items);
  for (index_t i = 0; i < items; ++i)
    values[i] = std::ldexp(values[i], limits::max_exponent - 3 -
                                          static_cast<int>(hash(i + seed) % (2 * limits::max_exponent + 16)));
  return values;
}

/// `f` gives an array of real or complex numbers, which must be near the host's.
template <class T, class F>
void check_close(const F& f) {
  const counts counted;
  const auto got = ferry::generate(items, f);
  counted.expect(lanes::vector);
  EXPECT_EQ(counted.resumed(), 0);
  for (index_t i = 0; i < items; ++i) {
    const auto wanted = f(i);
    for (std::size_t k = 0; k < wanted.size(); ++k)
      ASSERT_LE(std::abs(got[i][k] - wanted[k]),
                32 * std::numeric_limits<T>::epsilon() * (1 + std::abs(wanted[k])))
          << "value " << k << " of item " << i;
  }
}

template <class T>
class maths : public testing::Test {};
using real_types = testing::Types<float, double>;
TYPED_TEST_SUITE(maths, real_types, );

TYPED_TEST(maths, exact_functions) {
  using real = TypeParam;
  const auto a = any_size<real>(1), b = any_size<real>(2);
  check_vectorized([=](index_t i) {
    int exponent = 0, quotient = 0;
    real whole = 0;
    const real mantissa = std::frexp(a[i], &exponent), fraction = std::modf(a[i], &whole);
    const real rest = std::remquo(a[i], b[i], &quotient);
    return std::array{mantissa,
                      real(exponent),
                      fraction,
                      whole,
                      rest,
                      real(quotient % 8),
                      std::fmod(a[i], b[i]),
                      std::remainder(a[i], b[i]),
                      std::logb(a[i]),
                      real(std::ilogb(a[i])),
                      std::scalbn(a[i], -exponent),
                      std::scalbln(a[i], -i),
                      real(std::lround(mantissa * 100))};
  });
}

TYPED_TEST(maths, huge_angles) {
  const auto in = any_size<TypeParam>(1);
  check_close<TypeParam>([=](index_t i) {
    TypeParam sine = 0, cosine = 0;
    if constexpr (std::is_same_v<TypeParam, float>)
      sincosf(in[i], &sine, &cosine);
    else
      sincos(in[i], &sine, &cosine);
    return std::array{std::sin(in[i]), std::cos(in[i]), std::tan(in[i]), sine, cosine};
  });
}

TYPED_TEST(maths, gamma_functions) {
  const auto in = noise<TypeParam>(1, items);
  check_close<TypeParam>(
      [=](index_t i) { return std::array{std::tgamma(in[i] * 7), std::lgamma(in[i] * 9)}; });
}

TYPED_TEST(maths, complex_functions) {
  using number = std::complex<TypeParam>;
  const auto in = noise<TypeParam>(1, 2 * items).template reinterpret<number>();
  check_close<TypeParam>([=](index_t i) {
    const number z = in[i];
    return std::array{std::exp(z),  std::log(z), std::sqrt(z), std::pow(z, number(0.5, 1)),
                      std::proj(z), std::sin(z), std::cosh(z), std::tan(z)};
  });
  check_close<TypeParam>(
      [=](index_t i) { return std::array{std::asin(in[i]), std::acosh(in[i]), std::atan(in[i])}; });
}

} // namespace
