/// Samples the arguments of a routine, and measures its error in ULP against a reference in long double.
#pragma once

#include "compiler/library/maths/arithmetic.hpp"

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
#include <vector>

namespace accuracy {

namespace maths = ferry::maths;
using wide = long double;
template <class T>
using limits = std::numeric_limits<T>;

inline const char* requested_samples() { return std::getenv("FERRY_MATHS_SAMPLES"); }

inline long sample_count() { return requested_samples() != nullptr ? std::stol(requested_samples()) : 6000; }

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
  for (const double x :
       {0.,   0.5,   0.625, 1.,   2.,   3.,  4.,   6.,     10.125, 20.,    27.3125, 128.,
        150., 1024., 1075., 14.5, 23.5, 50., 200., 0x1p17, 0x1p40, 0x1p50, 0x1p64,  0x1p-64}) {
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
    add(ulp_error(got, want), got, want, arguments);
  }

  void add(double error, T got, wide want, std::initializer_list<T> arguments) {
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
void for_each_argument(auto check) {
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
}

template <class T>
void for_each_pair(auto check) {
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
}

template <class T>
void check_unary(const char* name, T (*routine)(T), wide (*reference)(wide), double bound) {
  worst_error<T> worst;
  for_each_argument<T>([&](T x) { worst.add(routine(x), reference(x), {x}); });
  worst.expect_within(bound, name);
}

template <class T>
void check_binary(const char* name, T (*routine)(T, T), wide (*reference)(wide, wide), double bound) {
  worst_error<T> worst;
  for_each_pair<T>([&](T x, T y) { worst.add(routine(x, y), reference(x, y), {x, y}); });
  worst.expect_within(bound, name);
}

} // namespace accuracy
