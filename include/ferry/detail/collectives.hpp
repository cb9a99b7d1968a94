// What the items of a group compute together. Each operation ends with a barrier, after which the next one
// may use the scratch memory. The order of operands depends only on the group's size.
#pragma once

#include <ferry/atomic.hpp>
#include <ferry/detail/group_calls.hpp>

#include <new>

namespace ferry::detail {

/// An item's number among `count` items.
struct member {
  index_t index, count;
};

/// `T`, or if both are numbers one that holds an `Other` too.
template <class T, class Other>
using wider_t = typename std::conditional_t<std::is_arithmetic_v<T> && std::is_arithmetic_v<Other>,
                                            std::common_type<T, Other>, std::type_identity<T>>::type;

template <class Op, class T>
using total_t = wider_t<T, std::remove_cvref_t<std::invoke_result_t<Op&, T, T>>>;

template <class T>
T* group_scratch(index_t per_item, index_t beside) {
  static_assert(
      std::is_trivially_destructible_v<T> && alignof(T) <= 16,
      "items pass values to each other as bytes, so these must be trivially destructible, and aligned "
      "to at most 16 bytes");
  constexpr index_t size = sizeof(T);
  return static_cast<T*>(ferry_scratch(scratch_kind::group, per_item * size, beside * size));
}

/// Numbers the items that have not returned. Unless that is all of them, their order is unspecified.
inline member number_live_items(member me) {
  if (!ferry_some_have_returned()) return me;
  int& counter = *group_scratch<int>(0, 1);
  counter = 0;
  ferry_barrier();
  const index_t ticket = atomic_add(counter, 1);
  ferry_barrier();
  const index_t live = counter;
  ferry_barrier();
  return {live == me.count ? me.index : ticket, live};
}

/// Puts the live items' values side by side, and has one item call `work` with them. Returns this item's
/// place.
template <class T, class Work>
T* work_on_live_values(member me, member live, const T& value, Work work) {
  T* values = group_scratch<T>(1, 0);
  auto* places = group_scratch<std::int16_t>((sizeof(T) + 3) / 2, 1) + (me.count * sizeof(T) + 1) / 2;
  for (index_t k = live.index; k < me.count; k += live.count) places[k] = 0;
  ferry_barrier();
  places[me.index] = 1;
  ferry_barrier();
  if (live.index == 0)
    for (index_t k = 0, next = 0; k < me.count; ++k)
      if (places[k]) places[k] = static_cast<std::int16_t>(next++);
  ferry_barrier();
  T* own = ::new (values + places[me.index]) T(value);
  ferry_barrier();
  if (live.index == 0) work(values);
  ferry_barrier();
  return own;
}

template <class T>
T take_result(const T* place) {
  const T result = *place;
  ferry_barrier();
  return result;
}

/// A copy of `value` in which `pass` has replaced each word.
template <class T, class Pass>
T pass_words(const T& value, Pass pass) {
  static_assert(std::is_trivially_destructible_v<T>, "items pass values to each other as bytes");
  std::uint32_t words[(sizeof(T) + 3) / 4]{};
  __builtin_memcpy(words, __builtin_addressof(value), sizeof(T));
  for (std::uint32_t& word : words) word = pass(word);
  T result = value;
  __builtin_memcpy(static_cast<void*>(__builtin_addressof(result)), words, sizeof(T));
  return result;
}

/// The value of item `source`, which is in this item's warp. Without `exists`, the item keeps its own.
template <class T>
T from_lane(member me, const T& value, index_t source, bool exists) {
  return pass_words(value, [&](std::uint32_t word) {
    if (const int lanes = ferry_warp_lanes()) {
      const std::uint32_t other = ferry_lane_shuffle(word, static_cast<int>(source) & (lanes - 1));
      return exists ? other : word;
    }
    auto* passed = static_cast<std::uint32_t*>(ferry_scratch(scratch_kind::lanes, sizeof word, 0));
    passed[me.index] = word;
    ferry_lane_barrier();
    if (exists) word = passed[source];
    ferry_lane_barrier();
    return word;
  });
}

inline std::uint64_t ballot(member me, bool vote) {
  if (ferry_warp_lanes()) return ferry_lane_ballot(vote);
  const index_t lane = me.index & (emulated_lanes - 1);
  std::uint32_t& votes = static_cast<std::uint32_t*>(
      ferry_scratch(scratch_kind::lanes, sizeof(std::uint32_t), 0))[me.index - lane];
  votes = 0;
  ferry_lane_barrier();
  if (vote) __atomic_fetch_or(&votes, 1U << lane, __ATOMIC_RELAXED);
  ferry_lane_barrier();
  const std::uint64_t result = votes;
  ferry_lane_barrier();
  return result;
}

/// One item pairs neighbours, level by level, and leaves the total in front.
template <class T, class Op>
void reduce_in_place(T* values, index_t count, Op& op) {
  for (index_t distance = 1; distance < count; distance *= 2)
    for (index_t k = 0; k + distance < count; k += 2 * distance)
      ::new (values + k) T(op(T(values[k]), T(values[k + distance])));
}

/// The tree is that of `ferry::reduce`.
template <class T, class Op>
T reduce_in_group(member me, T value, Op& op) {
  if (const member live = number_live_items(me); live.count < me.count) {
    work_on_live_values(me, live, value, [&](T* values) { reduce_in_place(values, live.count, op); });
    return take_result(group_scratch<T>(1, 0));
  }
  if (const index_t lanes = ferry_warp_lanes()) {
    for (index_t distance = 1; distance < lanes; distance *= 2) {
      const T other = from_lane(me, value, me.index + distance, true);
      if ((me.index & (2 * distance - 1)) == 0 && me.index + distance < me.count) value = op(value, other);
    }
    T* totals = group_scratch<T>(0, 32);
    if (me.index % lanes == 0) ::new (totals + me.index / lanes) T(value);
    ferry_barrier();
    if (me.index == 0) reduce_in_place(totals, ceil_div(me.count, lanes), op);
    ferry_barrier();
    return take_result(totals);
  }
  T* values = group_scratch<T>(2, 0);
  ::new (values + me.index) T(value);
  ferry_barrier();
  index_t from = 0;
  for (index_t count = me.count; count > 1; count -= count / 2, from = me.count - from) {
    const T* level = values + from;
    T* above = values + (me.count - from);
    if (me.index < count / 2)
      ::new (above + me.index) T(op(T(level[2 * me.index]), T(level[2 * me.index + 1])));
    if (count % 2 && me.index == 0) ::new (above + count / 2) T(level[count - 1]);
    ferry_barrier();
  }
  return take_result(values + from);
}

/// Blocks of 32 items are scanned by doubling, and each then takes in the totals of those before it.
template <class T, class Op>
T scan_all(member me, T value, Op& op) {
  constexpr index_t block = 32;
  const bool warps = ferry_warp_lanes() > 0;
  const index_t place = me.index & (block - 1), step = warps ? 1 : block;
  T* values = warps ? group_scratch<T>(0, 32) : group_scratch<T>(2, 0);
  index_t from = 0;
  for (index_t distance = 1; distance < block; distance *= 2) {
    if (warps) {
      const T other = from_lane(me, value, me.index - distance, true);
      if (place >= distance) value = op(other, value);
      continue;
    }
    ::new (values + from + me.index) T(value);
    ferry_barrier();
    if (place >= distance) value = op(T(values[from + me.index - distance]), value);
    from = me.count - from;
  }
  if (!warps || place == block - 1) ::new (values + (warps ? me.index / block : from + me.index)) T(value);
  ferry_barrier();
  if (me.index >= block) {
    const T* totals = values + from + step - 1;
    T before = totals[0];
    for (index_t k = 1; (k + 1) * block <= me.index; ++k) before = op(before, T(totals[k * step]));
    value = op(before, value);
  }
  ferry_barrier();
  return value;
}

/// Inclusive, unless there is an `init`.
template <class T, class Op, class... Init>
T scan_in_group(member me, T value, Op& op, const Init&... init) {
  if (const member live = number_live_items(me); live.count < me.count)
    return take_result(work_on_live_values(me, live, value, [&](T* values) {
      for (index_t k = 1; k < live.count; ++k) ::new (values + k) T(op(T(values[k - 1]), T(values[k])));
      if constexpr (sizeof...(Init) > 0) {
        for (index_t k = live.count - 1; k > 0; --k) ::new (values + k) T(op(T(init...), T(values[k - 1])));
        ::new (values) T(init...);
      }
    }));
  value = scan_all(me, value, op);
  if constexpr (sizeof...(Init) > 0) {
    T* values = group_scratch<T>(1, 0);
    ::new (values + me.index) T(value);
    ferry_barrier();
    value = T(init...);
    if (me.index > 0) value = op(value, T(values[me.index - 1]));
    ferry_barrier();
  }
  return value;
}

/// If `source` has returned, the item keeps its own value.
template <class T>
T broadcast_in_group(member me, const T& value, index_t source) {
  auto* passed = group_scratch<std::uint32_t>(1, 0);
  const auto pass = [&](std::uint32_t word) {
    passed[me.index] = word;
    ferry_barrier();
    return take_result(passed + source);
  };
  if (ferry_some_have_returned()) {
    passed[source] = 0;
    ferry_barrier();
    if (pass(1) == 0) source = me.index;
  }
  return pass_words(value, pass);
}

inline bool any_in_group(bool vote) {
  int& found = *group_scratch<int>(0, 1);
  found = 0;
  ferry_barrier();
  if (vote) found = 1;
  ferry_barrier();
  return take_result(&found) != 0;
}

} // namespace ferry::detail
