#pragma once

#include <ferry/detail/launch.hpp>

namespace ferry {

namespace detail {
template <int Rank, class F>
void for_each(shape<Rank> extents, held<F> f, const options& chosen) {
  launch(map_kernel<Rank, void>("for_each", extents, f), chosen);
}
} // namespace detail

/// Calls `f(i)` for each `i` in `[0, n)`, and returns when all calls have finished.
template <class F>
void for_each(shape<1> n, F&& f, const options& chosen = {}) {
  detail::for_each<1, F>(n, f, chosen);
}

/// Calls `f(y, x)` for each position in `{h, w}`.
template <class F>
void for_each(shape<2> extents, F&& f, const options& chosen = {}) {
  detail::for_each<2, F>(extents, f, chosen);
}

/// Calls `f(z, y, x)` for each position in `{d, h, w}`.
template <class F>
void for_each(shape<3> extents, F&& f, const options& chosen = {}) {
  detail::for_each<3, F>(extents, f, chosen);
}

} // namespace ferry
