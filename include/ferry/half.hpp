// Floating-point numbers of 16 bits. Rounding is done on integers, so no device, flag or mode can change it.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace ferry {
namespace detail {

template <class T>
concept rounds_to_16_bits = std::is_arithmetic_v<T> && sizeof(T) <= sizeof(double);

/// A `float` or a `double` that rounds to 16 bits as `value` does.
template <rounds_to_16_bits T>
constexpr auto as_floating(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return value;
  } else if constexpr (sizeof(T) <= 4) {
    return static_cast<std::conditional_t<sizeof(T) <= 2, float, double>>(value);
  } else {
    // Of the low bits that a double may lack, it only matters whether any is set.
    constexpr T low = 0x7ff;
    const bool fits = value >> 53 == 0 || (std::is_signed_v<T> && value >> 53 == T(-1));
    return static_cast<double>(fits || (value & low) == 0 ? value : (value & ~low) | (low + 1));
  }
}

/// An IEEE format with a sign, `Fraction` bits of fraction, and the rest of 16 bits as its exponent.
template <int Fraction>
class float16 {
  static constexpr int bias = (1 << (14 - Fraction)) - 1;
  static constexpr std::uint16_t sign_bit = 0x8000, smallest_normal = 1U << Fraction,
                                 infinity = sign_bit - smallest_normal;
  friend std::numeric_limits<float16>;

public:
  float16() = default;

  /// Rounds once, to nearest, with ties to even.
  template <rounds_to_16_bits T>
  constexpr float16(T value) : bits_(rounded(as_floating(value))) {}

  template <int Other>
  constexpr explicit float16(float16<Other> other) : float16(static_cast<float>(other)) {}

  /// Exact.
  constexpr operator float() const { return widened(bits_); }

  static constexpr float16 from_bits(std::uint16_t bits) { return std::bit_cast<float16>(bits); }
  constexpr std::uint16_t bits() const { return bits_; }

  constexpr float16 operator+() const { return *this; }
  constexpr float16 operator-() const { return from_bits(bits_ ^ sign_bit); }

  // A float has over twice the precision, so rounding its result again gives the correctly rounded one. These
  // are templates so that a mix of types takes the built-in operators, and gives a float or a double.
  template <std::same_as<float16> T>
  friend constexpr float16 operator+(T a, T b) {
    return float(a) + float(b);
  }
  template <std::same_as<float16> T>
  friend constexpr float16 operator-(T a, T b) {
    return float(a) - float(b);
  }
  template <std::same_as<float16> T>
  friend constexpr float16 operator*(T a, T b) {
    return float(a) * float(b);
  }
  template <std::same_as<float16> T>
  friend constexpr float16 operator/(T a, T b) {
    return float(a) / float(b);
  }

  constexpr float16& operator+=(const auto& other) { return *this = *this + other; }
  constexpr float16& operator-=(const auto& other) { return *this = *this - other; }
  constexpr float16& operator*=(const auto& other) { return *this = *this * other; }
  constexpr float16& operator/=(const auto& other) { return *this = *this / other; }

private:
  // The kernel compiler knows these two by name, and uses a CPU's own conversions for `half`.
  static constexpr float widened(std::uint16_t bits) {
    constexpr int widening = 23 - Fraction;
    if constexpr (bias == 127) {
      return std::bit_cast<float>(std::uint32_t(bits) << widening);
    } else {
      constexpr float least = std::bit_cast<float>(std::uint32_t(128 - bias - Fraction) << 23U);
      const std::uint32_t size = bits & (sign_bit - 1U);
      const std::uint32_t normal =
          (size << widening) + ((size < infinity ? 127U - bias : 254U - 2 * bias) << 23U);
      const auto subnormal = std::bit_cast<std::uint32_t>(static_cast<float>(static_cast<int>(size)) * least);
      return std::bit_cast<float>((size < smallest_normal ? subnormal : normal) | (bits ^ size) << 16U);
    }
  }

  template <std::floating_point T>
  static constexpr std::uint16_t rounded(T value) {
    using word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    constexpr word one = 1, top = 8 * sizeof(T) - 1, fraction = std::numeric_limits<T>::digits - 1,
                   own_bias = std::numeric_limits<T>::max_exponent - 1, rebias = own_bias - bias;
    const word all = std::bit_cast<word>(value), size = all & ~(one << top), exponent = size >> fraction;

    word kept = size - (rebias << fraction), dropped = fraction - Fraction;
    if constexpr (rebias > 0) {
      const bool subnormal = exponent <= rebias;
      const word further = dropped + rebias + 1 - exponent;
      kept = subnormal ? (size & ((one << fraction) - 1)) | one << fraction : kept;
      dropped = subnormal ? (further < top ? further : top) : dropped;
    }
    const word nearest = (kept + (one << (dropped - 1)) - 1 + (kept >> dropped & 1U)) >> dropped;
    const word finite = nearest < infinity ? nearest : infinity;
    const bool is_nan = size > (2 * own_bias + 1) << fraction;
    return static_cast<std::uint16_t>((is_nan ? infinity | smallest_normal / 2U : finite) |
                                      all >> top << 15U);
  }

  std::uint16_t bits_;
};

} // namespace detail

/// IEEE binary16: 11 bits of precision, up to 65504.
using half = detail::float16<10>;

/// 8 bits of precision, with the range of a `float`.
using bfloat16 = detail::float16<7>;

} // namespace ferry

template <int Fraction>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): the standard asks for this specialization
class std::numeric_limits<ferry::detail::float16<Fraction>> : public std::numeric_limits<float> {
  using type = ferry::detail::float16<Fraction>;
  static constexpr type power_of_two(int exponent) {
    return type::from_bits(static_cast<std::uint16_t>((type::bias + exponent) << Fraction));
  }

public:
  static constexpr bool is_iec559 = Fraction == 10;
  static constexpr int digits = Fraction + 1, digits10 = Fraction * 301 / 1000,
                       max_digits10 = 2 + digits * 301 / 1000, min_exponent = 2 - type::bias,
                       min_exponent10 = (1 - type::bias) * 301 / 1000, max_exponent = type::bias + 1,
                       max_exponent10 = max_exponent * 301 / 1000;

  static constexpr type min() noexcept { return type::from_bits(type::smallest_normal); }
  static constexpr type max() noexcept { return type::from_bits(type::infinity - 1); }
  static constexpr type lowest() noexcept { return -max(); }
  static constexpr type epsilon() noexcept { return power_of_two(-Fraction); }
  static constexpr type round_error() noexcept { return power_of_two(-1); }
  static constexpr type denorm_min() noexcept { return type::from_bits(1); }
  static constexpr type infinity() noexcept { return type::from_bits(type::infinity); }
  // NOLINTBEGIN(readability-identifier-naming): the standard's names
  static constexpr type quiet_NaN() noexcept {
    return type::from_bits(type::infinity | type::smallest_normal / 2U);
  }
  static constexpr type signaling_NaN() noexcept { return type::from_bits(type::infinity | 1U); }
  // NOLINTEND(readability-identifier-naming)
};
