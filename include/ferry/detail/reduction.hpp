// Reductions for any rank. The tree pairs neighbours in row-major order, level by level; an odd value at the
// end of a level moves up as it is.
#pragma once

#include <ferry/for_each.hpp>

#include <optional>
#include <vector>

namespace ferry::detail {

/// Whether accumulating values of `From` in `To` would lose their range or their fraction.
template <class From, class To>
constexpr bool narrows() {
  if constexpr (!std::is_arithmetic_v<From> || !std::is_arithmetic_v<To>)
    return false;
  else if constexpr (std::is_floating_point_v<From> != std::is_floating_point_v<To>)
    return std::is_floating_point_v<From>;
  else
    return sizeof(To) < sizeof(From) || (std::is_same_v<To, bool> && !std::is_same_v<From, bool>);
}

struct add {
  template <class T>
  T operator()(const T& a, const T& b) const {
    return a + b;
  }
};

/// Sums of `bool` and of integers narrower than `int` are counted in `index_t`.
template <class T>
using sum_type = std::conditional_t<std::is_integral_v<T> && sizeof(T) < sizeof(int), index_t, T>;

/// The tree over `count` values from `first`, on one thread.
template <class T, class Op, class Value>
T reduce_subtree(index_t first, index_t count, Op& op, const Value& value) {
  if (count == 1) return value(first);
  const index_t half = index_t(1) << (63 - __builtin_clzll(static_cast<std::uint64_t>(count - 1)));
  T left = reduce_subtree<T>(first, half, op, value);
  T right = reduce_subtree<T>(first + half, count - half, op, value);
  return op(std::move(left), std::move(right));
}

/// For values that cannot be moved as bytes, such as strings: each work item reduces one subtree.
template <int Rank, class T, class Op, class F>
T reduce_objects(shape<Rank> extents, index_t count, Op& op, F& f, const options& chosen) {
  index_t block = 1;
  while (ceil_div(count, block) > 256) block *= 2;
  const index_t width = extents[Rank - 1], height = Rank == 3 ? extents[Rank / 2] : count;
  const auto value = [&](index_t i) {
    return static_cast<T>(call_item<Rank>(f, i / width / height, i / width % height, i % width));
  };
  std::vector<std::optional<T>> parts(static_cast<std::size_t>(ceil_div(count, block)));
  ferry::for_each(
      parts.size(),
      [&](index_t part) {
        const index_t first = part * block, size = count - first < block ? count - first : block;
        parts[static_cast<std::size_t>(part)].emplace(reduce_subtree<T>(first, size, op, value));
      },
      chosen);
  return reduce_subtree<T>(0, static_cast<index_t>(parts.size()), op, [&](index_t part) {
    return std::move(parts[static_cast<std::size_t>(part)].value());
  });
}

template <class T, class Item>
constexpr void check_init() {
  static_assert(!narrows<Item, T>(),
                "init has a narrower type than the values to reduce; write 0.0 for doubles, 0.0f for floats "
                "and ferry::index_t(0) for 64-bit integers");
}

/// Writes `*init op f(0) op f(1) ...` to `out`, as bytes. `init` may be null unless the shape is empty.
template <int Rank, class T, class Op, class F>
void reduce_bytes(const char* operation, shape<Rank> extents, const T* init, Op& op, F& f,
                  const options& chosen, void* out, bool out_is_array) {
  check_init<T, item_result<Rank, F&>>();
  kernel work = map_kernel<Rank, T, Op>(operation, extents, f);
  work.combine = bind_stage<&combine_stage<T, Op>>(op);
  work.out = out;
  work.init = init;
  work.stateless_combine = std::is_empty_v<Op>;
  work.out_is_array = out_is_array;
  launch(work, chosen);
}

template <int Rank, class T, class Op, class F>
T reduce(const char* operation, shape<Rank> extents, const T* init, held<Op> op, held<F> f,
         const options& chosen) {
  if constexpr (std::is_trivially_destructible_v<T>) {
    alignas(T) unsigned char result[sizeof(T)];
    reduce_bytes(operation, extents, init, op, f, chosen, result, false);
    return *std::launder(reinterpret_cast<T*>(result));
  } else {
    check_init<T, item_result<Rank, decltype(f)>>();
    const index_t count = count_items(operation, extents.extents, Rank);
    if (count == 0) return *init;
    T total = reduce_objects<Rank, T>(extents, count, op, f, chosen);
    return init ? static_cast<T>(op(*init, std::move(total))) : total;
  }
}

template <int Rank, class F>
auto sum(shape<Rank> extents, held<F> f, const options& chosen) {
  static_assert(!std::is_void_v<item_result<Rank, decltype(f)>>, "the kernel of a sum must return a value");
  using total = sum_type<item_result<Rank, decltype(f)>>;
  const total zero{};
  // A class's default value need not be a zero, so it serves only for an empty sum.
  const bool from_zero = std::is_arithmetic_v<total> || count_items("sum", extents.extents, Rank) == 0;
  add op;
  return reduce<Rank, total, add, F>("sum", extents, from_zero ? &zero : nullptr, op, f, chosen);
}

} // namespace ferry::detail
