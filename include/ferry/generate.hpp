#pragma once

#include <ferry/array.hpp>
#include <ferry/detail/launch.hpp>

namespace ferry {

namespace detail {
template <int Rank, class F>
auto generate(shape<Rank> extents, held<F> f, const options& chosen) {
  using element = item_result<Rank, decltype(f)>;
  static_assert(!std::is_void_v<element>, "the kernel of generate must return a value; use for_each");
  count_items("generate", extents.extents, Rank);
  array<element, Rank> result(uninitialized{}, extents);
  kernel work = map_kernel<Rank, element>("generate", extents, f);
  work.out = array_access::layout(result).data;
  launch(work, chosen);
  return result;
}
} // namespace detail

/// The array whose element `i` is `f(i)`.
template <class F>
auto generate(shape<1> n, F&& f, const options& chosen = {}) {
  return detail::generate<1, F>(n, f, chosen);
}

template <class F>
auto generate(shape<2> extents, F&& f, const options& chosen = {}) {
  return detail::generate<2, F>(extents, f, chosen);
}

template <class F>
auto generate(shape<3> extents, F&& f, const options& chosen = {}) {
  return detail::generate<3, F>(extents, f, chosen);
}

} // namespace ferry
