/// erf and erfc.
#pragma once

#include "compiler/library/maths/arithmetic.hpp"
#include "compiler/library/maths/exponential.hpp"

namespace ferry::maths {

/// erf(a) / a - 1 for z = a^2 <= 1. Relative error in erf(a): 2^-29.0 (float), 2^-55.9 (double).
template <class T>
FERRY_MATHS_INLINE T erf_series(T z) {
  if constexpr (is_float<T>) {
    return polynomial(z, 0.12837917F, -0.37612626F, 0.11283579F, -0.026853347F, 0.005187166F, -0.00079979224F,
                      7.8072924e-05F);
  } else {
    return polynomial(z, 0.12837916709551256, -0.37612638903183343, 0.11283791670936938,
                      -0.026866170641954346, 0.005223977596669576, -0.0008548325480404659,
                      0.00012055280314573741, -1.4924461262642426e-05, 1.6444085585289022e-06,
                      -1.6183409695672387e-07, 1.3613826867178404e-08, -7.601799474646274e-10);
  }
}

/// erfc(1 + t)^(1/4), which is flat enough to need no exponential, on [0, 3] for float and [0, 5] for double.
/// Absolute error in erfc: 2^-26.5 (float), 2^-55.2 (double).
template <class T>
FERRY_MATHS_INLINE T erfc_root_series(T t) {
  if constexpr (is_float<T>) {
    return polynomial(t, 0.6297695F, -0.4154854F, 0.0043242145F, 0.050809987F, -0.0037288112F, -0.005492026F,
                      0.0013279871F, 2.1895861e-05F, -2.5021945e-05F);
  } else {
    return polynomial(t, 0.6297695139034098, -0.41548532216164197, 0.004315721727401525, 0.05089054941132086,
                      -0.00403097931904716, -0.004930831010395922, 0.0007768008311297405,
                      0.0002960966850259457, -7.335954982610907e-05, -9.577165792139945e-06,
                      3.724398467096836e-06, 1.6419940376042127e-07, -6.052000974092981e-08,
                      -5.5451393830100846e-08, 2.5037587843821517e-08, -5.996982027700469e-09,
                      1.3375885367180179e-09, -3.0090916573620346e-10, 5.330253963328913e-11,
                      -6.228356962653857e-12, 4.216670000424477e-13, -1.2590421461743176e-14);
  }
}

/// The q in erfc(a) = e^(-a^2) / (1 + a * q), for t = (a - 3) / (a + 3) from -1 to 0.55 for float and to 0.81
/// for double. Relative error in erfc(a): 2^-25.6 (float), 2^-54.6 (double).
template <class T>
FERRY_MATHS_INLINE T erfc_series(T t) {
  if constexpr (is_float<T>) {
    return polynomial(t, 1.5288521F, 0.33617005F, -0.09970271F, -0.009242829F, 0.025255192F, -0.007756824F,
                      -0.0043729884F, 0.0036318577F, 0.00046943076F, -0.00068163424F);
  } else {
    return polynomial(t, 1.5288520835389392, 0.33616997281999456, -0.09969972202013214, -0.009239989996974514,
                      0.025206521372889767, -0.00779668470539032, -0.004104917409564687, 0.003862570999315618,
                      -9.603983582237147e-05, -0.0011810468672890445, 0.0004047901388726827,
                      0.0002508081527357712, -0.00019868821854614725, -2.3186587774506283e-05,
                      6.681617975676005e-05, -1.01676648345746e-05, -1.7295741895381957e-05,
                      7.193602260129064e-06, 3.4041472928313355e-06, -2.7432956589326317e-06,
                      -5.172516570526494e-07, 7.189345180827826e-07, 9.554614077718864e-08,
                      -1.036137002120574e-07, -2.1573549144369765e-08);
  }
}

template <class T>
FERRY_MATHS_INLINE T erf(T x) {
  // The result rounds to 1 at the cap.
  const T a = at_most(magnitude(x), by_type<T>(4, 6));
  const T near = a * erf_series(a * a) + a;
  const T root = erfc_root_series(a - 1);
  const T square = root * root;
  const T far = 1 - square * square;
  return with_sign_of(a < 1 ? near : far, x);
}

template <class T>
FERRY_MATHS_INLINE T erfc(T x) {
  // The tail rounds to 0 at the cap.
  const T a = at_most(magnitude(x), by_type<T>(10.125F, 27.3125));
  const T tail = twofold_exp(exact_product(-a, a), a * erfc_series((a - 3) / (a + 3)) + 1);
  return x < 0 ? 2 - tail : tail;
}

} // namespace ferry::maths
