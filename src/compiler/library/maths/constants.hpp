/// Constants to more than the working precision. The high part of a "short" one ends in zero bits, so that
/// its product with any exponent, or any count of octants, is exact.
#pragma once

#include "compiler/library/maths/arithmetic.hpp"

namespace ferry::maths {

template <class T>
constexpr twofold<T> short_ln_2 = {by_type<T>(0x1.62e4p-1F, 0x1.62e42fefa38p-1),
                                   by_type<T>(0x1.7f7d1cp-20F, 0x1.ef35793c7673p-45)};

template <class T>
constexpr twofold<T> short_log10_2 = {by_type<T>(0x1.3442p-2F, 0x1.34413509f78p-2),
                                      by_type<T>(-0x1.95ec1p-19F, 0x1.fef311f12b358p-46)};

template <class T>
constexpr twofold<T> short_quarter_pi = {by_type<T>(0x1.921fb8p-1F, 0x1.921fb54442d18p-1),
                                         by_type<T>(-0x1.5dde98p-24F, 0x1.1a62633145c07p-55)};

template <class T>
constexpr twofold<T> ln_10 = {by_type<T>(0x1.26bb1cp+1F, 0x1.26bb1bbb55516p+1),
                              by_type<T>(-0x1.12aabap-25F, -0x1.f48ad494ea3e9p-53)};

template <class T>
constexpr twofold<T> log2_e = {by_type<T>(0x1.715476p+0F, 0x1.71547652b82fep+0),
                               by_type<T>(0x1.4ae0cp-26F, 0x1.777d0ffda0d24p-56)};

template <class T>
constexpr twofold<T> log10_e = {by_type<T>(0x1.bcb7b2p-2F, 0x1.bcb7b1526e50ep-2),
                                by_type<T>(-0x1.5b235ep-27F, 0x1.95355baaafad3p-57)};

template <class T>
constexpr twofold<T> half_pi = {by_type<T>(0x1.921fb6p+0F, 0x1.921fb54442d18p+0),
                                by_type<T>(-0x1.777a5cp-25F, 0x1.1a62633145c07p-54)};

/// What half_pi leaves out.
template <class T>
constexpr T half_pi_rest = by_type<T>(-0x1.ee59dap-50F, -0x1.f1976b7ed8fbcp-110);

} // namespace ferry::maths
