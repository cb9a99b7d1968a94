#pragma once

#include <ferry/detail/launch.hpp>
#include <ferry/item.hpp>

namespace ferry {

/// In place of the groups or the items of `for_each_group`: a size that fills the device.
inline constexpr struct automatic_t {
} automatic;

namespace detail {

/// A shape, or `automatic`.
template <int Rank>
struct group_shape {
  template <integer... Sizes>
    requires(sizeof...(Sizes) == Rank)
  group_shape(Sizes... sizes) : extents(sizes...) {}
  group_shape(shape<Rank> given) : extents(given) {}
  group_shape(automatic_t) : is_automatic(true) {}

  const index_t* given() const { return is_automatic ? nullptr : extents.extents; }

  shape<Rank> extents;
  bool is_automatic = false;
};

template <int Rank>
item<Rank> item_at(const group_position& at) {
  const auto last_axes = [](auto value) {
    return [&]<std::size_t... Axes>(std::index_sequence<Axes...>) {
      return shape<Rank>(value(3 - Rank + Axes)...);
    }(std::make_index_sequence<Rank>());
  };
  const auto of = [&](const index_t* values) { return last_axes([&](int axis) { return values[axis]; }); };
  return {of(at.local), last_axes([&](int axis) { return at.group[axis] * at.size[axis] + at.local[axis]; }),
          of(at.group), of(at.size), of(at.count)};
}

template <int Rank, class F>
#ifdef FERRY_PLUGIN
[[clang::annotate("ferry.stage")]]
#endif
void group_stage(F& f, const void* in, void*, index_t, index_t, index_t) {
  item<Rank> it = item_at<Rank>(*static_cast<const group_position*>(in));
  static_cast<void>(f(it));
}

template <int Rank, class F>
void for_each_group(const group_shape<Rank>& groups, const group_shape<Rank>& items, held<F> f,
                    const options& chosen) {
  using callable = std::remove_reference_t<held<F>>;
  static_assert(std::is_invocable_v<callable&, item<Rank>&>,
                "the kernel must take a ferry::item of the same rank as the groups");
  if constexpr (std::is_invocable_v<callable&, item<Rank>&>) {
    kernel work{"for_each_group", Rank, groups.given(), bind_stage<&group_stage<Rank, callable>>(f)};
    work.grouped = true;
    work.group_size = items.given();
    list_kernel<&group_stage<Rank, callable>, Rank, void, void, true>();
    launch(work, chosen);
  }
}

/// With both sizes automatic, only the kernel tells the rank.
template <class F>
constexpr int rank_taken() {
  if constexpr (std::is_invocable_v<F&, item<1>&>)
    return 1;
  else
    return std::is_invocable_v<F&, item<2>&> ? 2 : 3;
}

} // namespace detail

/// Calls `f(ferry::item<1>)` for each of `items` items in each of `groups` groups, and returns when all calls
/// have finished.
template <class F>
void for_each_group(detail::group_shape<1> groups, detail::group_shape<1> items, F&& f,
                    const options& chosen = {}) {
  detail::for_each_group<1, F>(groups, items, f, chosen);
}

template <class F>
void for_each_group(detail::group_shape<2> groups, detail::group_shape<2> items, F&& f,
                    const options& chosen = {}) {
  detail::for_each_group<2, F>(groups, items, f, chosen);
}

template <class F>
void for_each_group(detail::group_shape<3> groups, detail::group_shape<3> items, F&& f,
                    const options& chosen = {}) {
  detail::for_each_group<3, F>(groups, items, f, chosen);
}

template <class F>
void for_each_group(automatic_t groups, automatic_t items, F&& f, const options& chosen = {}) {
  detail::for_each_group<detail::rank_taken<F>(), F>(groups, items, f, chosen);
}

} // namespace ferry
