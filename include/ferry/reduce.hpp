#pragma once

#include <ferry/array.hpp>
#include <ferry/detail/reduction.hpp>

namespace ferry {

/// `init op f(0) op f(1) ...`, in a tree that depends only on the shape. `op` must be associative, and need
/// not be commutative. The result has the type of `init`.
template <class T, class Op, class F>
T reduce(shape<1> extents, const T& init, Op&& op, F&& f, const options& chosen = {}) {
  return detail::reduce<1, T, Op, F>("reduce", extents, &init, op, f, chosen);
}

template <class T, class Op, class F>
T reduce(shape<2> extents, const T& init, Op&& op, F&& f, const options& chosen = {}) {
  return detail::reduce<2, T, Op, F>("reduce", extents, &init, op, f, chosen);
}

template <class T, class Op, class F>
T reduce(shape<3> extents, const T& init, Op&& op, F&& f, const options& chosen = {}) {
  return detail::reduce<3, T, Op, F>("reduce", extents, &init, op, f, chosen);
}

/// `f(0) + f(1) + ...`, with the error of pairwise summation.
template <class F>
auto sum(shape<1> extents, F&& f, const options& chosen = {}) {
  return detail::sum<1, F>(extents, f, chosen);
}

template <class F>
auto sum(shape<2> extents, F&& f, const options& chosen = {}) {
  return detail::sum<2, F>(extents, f, chosen);
}

template <class F>
auto sum(shape<3> extents, F&& f, const options& chosen = {}) {
  return detail::sum<3, F>(extents, f, chosen);
}

namespace detail {
template <int Rank, class Op, class F, class T, int OutRank, class Init>
void reduce_into(const array<T, OutRank>& out, shape<Rank> extents, const Init& init, held<Op> op, held<F> f,
                 const options& chosen) {
  if (out.size() != 1) throw_mismatch("reduce_into", shape<1>(1), out.shape());
  if constexpr (std::is_same_v<T, Init>)
    reduce_bytes("reduce_into", extents, &init, op, f, chosen, array_access::layout(out).data, true);
  else
    out.fill(static_cast<T>(reduce<Rank, Init, Op, F>("reduce_into", extents, &init, op, f, chosen)));
}
} // namespace detail

/// `reduce`, into an array of one element. If that has the type of `init`, the result stays on the device.
template <class T, int OutRank, class Init, class Op, class F>
void reduce_into(const array<T, OutRank>& out, shape<1> extents, const Init& init, Op&& op, F&& f,
                 const options& chosen = {}) {
  detail::reduce_into<1, Op, F>(out, extents, init, op, f, chosen);
}

template <class T, int OutRank, class Init, class Op, class F>
void reduce_into(const array<T, OutRank>& out, shape<2> extents, const Init& init, Op&& op, F&& f,
                 const options& chosen = {}) {
  detail::reduce_into<2, Op, F>(out, extents, init, op, f, chosen);
}

template <class T, int OutRank, class Init, class Op, class F>
void reduce_into(const array<T, OutRank>& out, shape<3> extents, const Init& init, Op&& op, F&& f,
                 const options& chosen = {}) {
  detail::reduce_into<3, Op, F>(out, extents, init, op, f, chosen);
}

} // namespace ferry
