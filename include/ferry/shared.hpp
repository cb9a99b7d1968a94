#pragma once

#include <ferry/detail/launch.hpp>
#include <ferry/item.hpp>

namespace ferry {

/// A handle on row-major elements that one group's items share. It is valid until the group ends.
template <class T, int Rank = 1>
class shared_array {
  static_assert(
      std::is_trivially_destructible_v<T> && !std::is_const_v<T> && alignof(T) <= 64,
      "the elements of shared memory must be trivially destructible, not const, and aligned to at most "
      "64 bytes");

public:
  using value_type = T;

  shared_array() = default;
  shared_array(T* data, ferry::shape<Rank> extents) : data_(data), extents_(extents) {}

  /// The element at a position, checked in each dimension.
  template <detail::integer... Indices>
    requires(sizeof...(Indices) == Rank - 1)
  T& operator()(detail::located_index first, Indices... rest) const {
    return locate<0>(first.site, 0, first.value, static_cast<index_t>(rest)...);
  }

  T& operator[](detail::located_index index) const
    requires(Rank == 1)
  {
    return locate<0>(index.site, 0, index.value);
  }

  index_t size() const { return extents_.count(); }
  ferry::shape<Rank> shape() const { return extents_; }
  index_t extent(detail::located_index axis) const {
    detail::check_index(axis.site, axis.value, Rank, 0, nullptr);
    return extents_[static_cast<int>(axis.value)];
  }

  T* data() const { return data_; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size(); }

private:
  template <int Axis, class... Rest>
  T& locate(detail::call_site site, index_t offset, index_t index, Rest... rest) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    void* mark = reinterpret_cast<void*>(detail::shared_memory_mark);
    detail::check_index(site, index, extents_[Axis], Axis, mark);
    if constexpr (Axis == Rank - 1)
      return data_[offset + index];
    else
      return locate<Axis + 1>(site, (offset + index) * extents_[Axis + 1], rest...);
  }

  T* data_ = nullptr;
  ferry::shape<Rank> extents_;
};

namespace detail {

template <class T>
concept constant_by_default = requires { typename std::bool_constant<(static_cast<void>(T()), true)>; };

/// The number of elements. It is -1 for a negative extent, and huge where it would overflow.
template <int Rank>
index_t shared_count(shape<Rank> extents) {
  if constexpr (Rank == 1) return extents[0];
  constexpr index_t most = (index_t(1) << 21) - 1;
  const auto capped = [&](index_t extent) { return std::uint64_t(extent) < most ? extent : most; };
  const index_t count =
      capped(extents[0]) * capped(extents[Rank - 1]) * (Rank > 2 ? capped(extents[Rank / 2]) : 1);
  const bool is_huge = count > 0 && (extents[0] | extents[Rank / 2] | extents[Rank - 1]) > most;
  return (extents[0] | extents[Rank / 2] | extents[Rank - 1]) < 0 ? -1 : is_huge ? most * most : count;
}

/// Element `k` becomes `value(k)`, unless they are zeros that nobody would see.
template <class T, bool Zeros, int Rank, int ItemRank, class Value>
shared_array<T, Rank> make_shared_array(const item<ItemRank>& it, shape<Rank> extents, Value value) {
  if (ferry_is_in_loop()) ferry_barrier(); // the last turn's elements may be in use
  const index_t count = shared_count(extents);
  T* data = static_cast<T*>(ferry_shared(count, sizeof(T), alignof(T)));
  if (!Zeros || ferry_zeros_are_read(data)) {
    const member live = number_live_items({it.local_index(), it.group_size.count()});
    for (index_t first = 0; first < count; first += live.count)
      if (const index_t k = first + live.index; k < count) ::new (data + k) T(value(k));
    ferry_barrier();
  }
  return {data, extents};
}

template <class T, int Rank, int ItemRank, class... Fill>
shared_array<T, Rank> shared(const item<ItemRank>& it, shape<Rank> extents, Fill&... fill) {
  if constexpr (sizeof...(Fill) == 0) {
    return make_shared_array<T, constant_by_default<T>>(it, extents, [](index_t) { return T(); });
  } else {
    return make_shared_array<T, false>(it, extents, [&](index_t k) {
      const index_t row = Rank > 1 ? k / extents[Rank - 1] : 0,
                    plane = Rank > 2 ? row / extents[Rank / 2] : 0;
      return call_item<Rank>(fill..., plane, row - plane * extents[Rank / 2], k - row * extents[Rank - 1]);
    });
  }
}

} // namespace detail

/// Memory that the items of a group share. All of them must make the call, with the same size. The elements
/// are value-initialized, or else are `fill(k)`, `fill(y, x)` or `fill(z, y, x)`, which runs once for each.
template <class T, int ItemRank, class... Fill>
  requires(sizeof...(Fill) <= 1 && (!detail::integer<Fill> && ...))
shared_array<T, 1> shared(const item<ItemRank>& it, shape<1> n, Fill... fill) {
  return detail::shared<T>(it, n, fill...);
}

template <class T, int ItemRank, class... Fill>
  requires(sizeof...(Fill) <= 1)
shared_array<T, 2> shared(const item<ItemRank>& it, shape<2> extents, Fill... fill) {
  return detail::shared<T>(it, extents, fill...);
}

template <class T, int ItemRank, class... Fill>
  requires(sizeof...(Fill) <= 1)
shared_array<T, 3> shared(const item<ItemRank>& it, shape<3> extents, Fill... fill) {
  return detail::shared<T>(it, extents, fill...);
}

} // namespace ferry
