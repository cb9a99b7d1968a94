/// Reduces an angle of any size, by Payne and Hanek's method. Of x * 2/pi, only the last two bits of the
/// integer part matter, so a short window of the bits of 2/pi is enough, and x's exponent says where it lies.
#pragma once

#include "compiler/library/maths/arithmetic.hpp"
#include "compiler/library/maths/constants.hpp"

namespace ferry::maths {

/// The word at `index`, found with masks. Branches would become a table in memory.
template <std::uint64_t... Words>
FERRY_MATHS_INLINE std::uint64_t pick_word(unsigned index) {
  std::uint64_t word = 0;
  unsigned position = 0;
  ((word |= Words & -static_cast<std::uint64_t>(index == position++)), ...);
  return word;
}

/// The integer part of 2/pi at index 0, and then its fraction.
FERRY_MATHS_INLINE std::uint64_t two_over_pi_word(unsigned index) {
  return pick_word<0, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
                   0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
                   0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
                   0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
                   0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab>(index);
}

/// The upper half of the 128 bits high:low, shifted left by less than 64.
FERRY_MATHS_INLINE std::uint64_t shifted_left(std::uint64_t high, std::uint64_t low, unsigned count) {
  return high << count | (low >> 1U) >> (63 - count);
}

/// A fraction of a whole turn, to 128 bits.
struct alignas(unpacked) turn_fraction {
  std::uint64_t high;
  std::uint64_t low;
};

/// The fraction of a / 2pi, for a >= 1. No double is within 2^-61 of a multiple of pi / 2, and no float
/// within 2^-30, so enough bits are left after the worst cancellation.
template <class T>
FERRY_MATHS_INLINE turn_fraction fraction_of_turn(T a) {
  constexpr unsigned limbs = is_float<T> ? 4 : 6;
  constexpr std::uint64_t limb_mask = 0xffffffff;
  const auto [significand, exponent] = integer_form(a);
  // Each bit before this one, counted from the top of word 0, adds whole turns.
  const auto first = static_cast<unsigned>(exponent + 62);
  turn_fraction turn{};
  std::uint64_t carry = 0;
#pragma unroll
  for (unsigned k = limbs; k-- > 0;) {
    const unsigned word = first / 64 + k / 2;
    const std::uint64_t window = shifted_left(two_over_pi_word(word), two_over_pi_word(word + 1), first % 64);
    const std::uint64_t limb = k % 2 == 0 ? window >> 32U : window & limb_mask;
    const std::uint64_t sum = (significand & limb_mask) * limb + (carry & limb_mask);
    carry = (significand >> 32U) * limb + (carry >> 32U) + (sum >> 32U);
    turn = {shifted_left(sum, turn.high, 32), shifted_left(turn.high, turn.low, 32)};
  }
  return turn;
}

/// The angle quadrant * pi / 2 + r.
template <class T>
struct alignas(unpacked) split_angle {
  bits<T> quadrant;
  T r;
};

/// For a finite a >= 1.
template <class T>
FERRY_MATHS_INLINE split_angle<T> split_huge_angle(T a) {
  const turn_fraction turn = fraction_of_turn(a);
  // Past half a quadrant, the next one is nearer, and the complement is the distance to it.
  const std::uint64_t beyond = turn.high >> 61U & 1U;
  const std::uint64_t high = shifted_left(turn.high, turn.low, 2) ^ -beyond;
  const std::uint64_t low = turn.low << 2U ^ -beyond;
  const auto zeros = static_cast<unsigned>(__builtin_clzll(high | 1U));
  const std::uint64_t leading = shifted_left(high, low, zeros);
  constexpr std::uint64_t tail = ~std::uint64_t{0} >> std::numeric_limits<T>::digits;
  const twofold<T> r =
      multiply(half_pi<T>, twofold<T>{static_cast<T>(leading & ~tail), static_cast<T>(leading & tail)});
  const T size = (r.high + r.low) * power_of_two<T>(-static_cast<bits<T>>(64 + zeros));
  return {static_cast<bits<T>>((turn.high >> 62U) + beyond), beyond != 0 ? -size : size};
}

} // namespace ferry::maths
