/// Measures the error of the complex routines, which take and return C's complex types.
#pragma once

#include "maths/accuracy.hpp"

#include <complex>

namespace accuracy {

template <class T>
auto to_c(std::complex<T> z) {
  return z.__rep();
}

/// Annex G leaves some signs open where a part of the argument is a NaN, or an angle is infinite.
template <class T>
double part_error(T got, wide want, bool any_sign) {
  return any_sign ? ulp_error(std::abs(got), std::abs(want)) : ulp_error(got, want);
}

/// Each part is measured by itself, however small it is beside the other.
template <class T>
void check_complex(const char* name, auto routine, auto reference, double bound) {
  worst_error<T> worst;
  const auto check = [&](T x, T y) {
    const std::complex<T> got = routine(to_c<T>({x, y}));
    const std::complex<wide> want = reference(std::complex<wide>(x, y));
    const bool any_sign = std::isnan(x) || std::isnan(y) || std::isnan(want.real()) ||
                          std::isnan(want.imag()) || (std::isinf(x) && std::isinf(y) && std::abs(want) <= 1);
    worst.add(part_error(got.real(), want.real(), any_sign), got.real(), want.real(), {x, y});
    worst.add(part_error(got.imag(), want.imag(), any_sign), got.imag(), want.imag(), {x, y});
  };
  const std::vector<T> edges = edge_values<T>();
  for (const T x : edges)
    for (const T y : edges) check(x, y);
  sampler random;
  const wide exp_range = -2 * std::log(wide{limits<T>::denorm_min()});
  for (long i = sample_count(); i > 0; --i) {
    const T wild = random.any<T>(), small = random.between<T>(-4, 4);
    const T moderate = random.across_binades<T>(-limits<T>::digits - 4, limits<T>::digits + 4);
    const T near_one = 1 + random.across_binades<T>(-limits<T>::digits, 0);
    const T large = random.between<T>(-exp_range, exp_range);
    check(wild, random.any<T>());
    check(small, random.between<T>(-4, 4));
    check(std::cos(small), std::sin(small));
    for (const auto [x, y] : {std::pair{near_one, moderate}, {large, wild}, {small, moderate}}) {
      check(x, y);
      check(y, x);
    }
  }
  worst.expect_within(bound, name);
}

/// The error is relative to the result's modulus, in units of epsilon * (1 + |w ln z|).
template <class T>
void check_complex_power(auto routine, double bound) {
  worst_error<T> worst;
  sampler random;
  for (long i = sample_count(); i > 0; --i) {
    const std::complex<T> z{random.across_binades<T>(-8, 8), random.across_binades<T>(-8, 8)};
    const std::complex<T> w{random.between<T>(-6, 6), random.between<T>(-6, 6)};
    const std::complex<wide> got = std::complex<T>(routine(to_c(z), to_c(w)));
    const std::complex<wide> exponent = std::complex<wide>(w) * std::log(std::complex<wide>(z));
    const std::complex<wide> want = std::exp(exponent);
    const wide error = std::abs(got / want - wide{1}) / (limits<T>::epsilon() * (1 + std::abs(exponent)));
    worst.add(static_cast<double>(error), static_cast<T>(got.real()), want.real(),
              {z.real(), z.imag(), w.real(), w.imag()});
  }
  worst.expect_within(bound, "complex pow");
  EXPECT_EQ(std::complex<T>(routine(to_c<T>(0), to_c<T>(2))), T(0));
}

template <class T>
void check_complex_quotient(auto routine) {
  worst_error<T> worst;
  const auto check = [&](T a, T b, T c, T d) {
    const std::complex<T> got = routine(a, b, c, d), want = std::complex(a, b) / std::complex(c, d);
    worst.add(got.real(), want.real(), {a, b, c, d});
    worst.add(got.imag(), want.imag(), {a, b, c, d});
  };
  using limit = limits<T>;
  std::vector<T> edges = {limit::quiet_NaN()};
  for (const T x : {T(0), limit::denorm_min(), limit::min(), limit::epsilon(), T(3),
                    limit::max() / 2 * limit::epsilon(), limit::max() / 2, limit::max(), limit::infinity()})
    edges.insert(edges.end(), {x, -x});
  for (const T a : edges)
    for (const T b : edges)
      for (const T c : edges)
        for (const T d : edges) check(a, b, c, d);
  sampler random;
  const auto part = [&] {
    const auto choice = static_cast<std::size_t>(random.between<double>(0, 3 * edges.size()));
    return choice < 2 * edges.size() ? edges[choice / 2] * random.across_binades<T>(-2, 2) : random.any<T>();
  };
  for (long i = 50 * sample_count(); i > 0; --i) check(part(), part(), part(), part());
  worst.expect_within(0, "complex quotient");
}

} // namespace accuracy
