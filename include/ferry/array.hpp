#pragma once

#include <ferry/device.hpp>
#include <ferry/error.hpp>
#include <ferry/host_guard.hpp>
#include <ferry/native_guard.hpp>

#include <initializer_list>
#include <new>
#include <vector>

namespace ferry {

namespace detail {
template <class Range, class T>
concept contiguous_range_of = requires(const Range& range) {
  std::size(range);
  requires std::is_same_v<std::remove_cvref_t<decltype(*std::data(range))>, T>;
};

/// Asks for an array whose elements the caller will construct.
struct uninitialized {};

struct array_access;
} // namespace detail

/// A shared handle on row-major elements. Copies of the handle share them; `clone` and `assign` copy them.
template <class T, int Rank = 1>
class array {
  static_assert(Rank >= 1 && Rank <= detail::max_rank, "a ferry::array has rank 1 to 4");
  static_assert(std::is_trivially_destructible_v<T> && !std::is_const_v<T>,
                "ferry::array moves its elements as bytes: they must be trivially destructible, not const");

public:
  using value_type = T;
  using shape_type = ferry::shape<Rank>;
  static constexpr int rank = Rank;

  /// An array of no elements.
  array() = default;

  /// Value-initialized elements.
  template <detail::integer... Sizes>
    requires(sizeof...(Sizes) == Rank)
  explicit array(Sizes... sizes) : array(shape_type(sizes...)) {}

  explicit array(shape_type extents) : array(extents, std::is_trivially_default_constructible_v<T>, 0) {
    // A null pointer to a data member is the one trivial value that is not all zero bytes.
    if constexpr (!std::is_trivially_default_constructible_v<T> || std::is_member_pointer_v<T>)
      for (index_t i = 0, n = size(); i < n; ++i) ::new (static_cast<void*>(data_ + i)) T();
  }

  array(detail::uninitialized, shape_type extents) : array(extents, false, 0) {}

  /// A copy of the elements at `source`.
  template <detail::integer... Sizes>
    requires(sizeof...(Sizes) == Rank)
  array(const T* source, Sizes... sizes) : array(detail::uninitialized{}, shape_type(sizes...)) {
    if (!source && !empty()) detail::throw_usage("ferry::array: the pointer to copy from is null");
    copy_from(source, size());
  }

  /// A copy of a contiguous range.
  template <detail::contiguous_range_of<T> Range>
    requires(Rank == 1)
  explicit array(const Range& range) : array(std::data(range), std::size(range)) {}

  array(std::initializer_list<T> values)
    requires(Rank == 1)
      : array(values.begin(), values.size()) {}

  array(const array&) = default;
  array(array&& other) noexcept { swap(other); }
  ~array() = default;
  array& operator=(array other) & noexcept {
    swap(other);
    return *this;
  }

  void swap(array& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(extents_, other.extents_);
    std::swap(strides_, other.strides_);
    owner_.swap(other.owner_);
  }

  index_t size() const { return extents_.count(); }
  bool empty() const { return size() == 0; }
  shape_type shape() const { return extents_; }
  index_t extent(detail::located_index axis) const {
    detail::check_index(axis.site, axis.value, Rank, 0, nullptr);
    return extents_.extents[axis.value];
  }

  /// False for a section that leaves gaps between its rows.
  bool contiguous() const {
    index_t dense = 1;
    for (int axis = Rank - 1; axis >= 0; dense *= extents_[axis--])
      if (extents_[axis] > 1 && strides_[axis] != dense) return empty();
    return true;
  }

  /// The element at a position, checked in each dimension. On the host, it brings this handle's elements
  /// home.
  template <detail::integer... Indices>
    requires(sizeof...(Indices) == Rank - 1)
  [[gnu::always_inline]] T& operator()(detail::located_index first, Indices... rest) const {
    return for_update(locate<0>(first.site, 0, first.value, static_cast<index_t>(rest)...));
  }

  [[gnu::always_inline]] T& operator[](detail::located_index index) const
    requires(Rank == 1)
  {
    return for_update(locate<0>(index.site, 0, index.value));
  }

  template <class Index>
    requires(Rank > 1)
  T* operator[](Index) const {
    static_assert(sizeof(Index) == 0, "write a(y, x), not a[y][x]");
    return nullptr;
  }

  /// `get` and `set` move one element only.
  template <detail::integer... Indices>
    requires(sizeof...(Indices) == Rank - 1)
  T get(detail::located_index first, Indices... rest) const {
    return alone(detail::intent::read, first, static_cast<index_t>(rest)...);
  }

  void set(detail::located_index i, const T& value) const
    requires(Rank == 1)
  {
    alone(set_intent, i) = value;
  }
  void set(detail::located_index y, index_t x, const T& value) const
    requires(Rank == 2)
  {
    alone(set_intent, y, x) = value;
  }
  void set(detail::located_index z, index_t y, index_t x, const T& value) const
    requires(Rank == 3)
  {
    alone(set_intent, z, y, x) = value;
  }
  void set(detail::located_index w, index_t z, index_t y, index_t x, const T& value) const
    requires(Rank == 4)
  {
    alone(set_intent, w, z, y, x) = value;
  }

  /// Positions `first` up to `last` of the first axis. Shares the elements.
  array slice(detail::located_index first, index_t last) const {
    array part = *this;
    part.cut("slice", first.site, 0, first.value, last);
    return part;
  }

  /// The box of the given extents whose first element is at `origin`. Shares the elements.
  array section(shape_type origin, shape_type extents,
                detail::call_site site = {__builtin_FILE(), __builtin_LINE()}) const {
    array part = *this;
    for (int axis = 0; axis < Rank; ++axis) {
      const std::uint64_t last = std::uint64_t(origin[axis]) + std::uint64_t(extents[axis]);
      part.cut("section", site, axis, origin[axis], static_cast<index_t>(last));
    }
    return part;
  }

  /// The same elements under other extents of the same product.
  template <int NewRank>
  array<T, NewRank> reshape(ferry::shape<NewRank> extents) const {
    require_contiguous();
    index_t count = 1;
    bool valid = true;
    for (index_t extent : extents) valid &= extent >= 0 && !__builtin_mul_overflow(count, extent, &count);
    if (!valid || count != size()) detail::throw_mismatch("reshape", extents_, extents);
    return array<T, NewRank>(data_, extents, owner_);
  }

  template <detail::integer... Sizes>
  array<T, sizeof...(Sizes)> reshape(Sizes... sizes) const {
    return reshape(ferry::shape<sizeof...(Sizes)>(sizes...));
  }

  /// The same bytes as elements of `U`. The last extent scales with the element size.
  template <class U>
  array<U, Rank> reinterpret() const {
    constexpr index_t from = sizeof(T), to = sizeof(U);
    array<U, Rank> view(reinterpret_cast<U*>(data_), extents_, owner_);
    bool whole = extents_[Rank - 1] * from % to == 0;
    view.extents_[Rank - 1] = extents_[Rank - 1] * from / to;
    for (int axis = 0; axis < Rank - 1; ++axis) {
      whole &= strides_[axis] * from % to == 0;
      view.strides_[axis] = strides_[axis] * from / to;
    }
    if (!whole) detail::throw_usage("reinterpret: a row is not a whole number of the new elements");
    if (reinterpret_cast<std::uintptr_t>(data_) % alignof(U) != 0)
      detail::throw_usage("reinterpret: the first element is not aligned for the new type");
    return view;
  }

  array clone() const {
    array result(detail::uninitialized{}, extents_);
    detail::copy(result.layout(), layout());
    return result;
  }

  std::vector<T> to_vector() const {
    const array dense = contiguous() ? *this : clone();
    const host_guard<const T> elements = dense.read();
    return std::vector<T>(elements.begin(), elements.end());
  }

  void fill(const T& value) const { detail::fill(layout(), __builtin_addressof(value)); }

  /// Copies the elements of an array of the same shape, which may overlap this one.
  void assign(const array& source) const {
    if (source.extents_ != extents_) detail::throw_mismatch("assign", extents_, source.extents_);
    detail::copy(layout(), source.layout());
  }

  /// Copies a contiguous range of `size()` elements, in row-major order.
  template <detail::contiguous_range_of<T> Range>
  void assign(const Range& range) const {
    copy_from(std::data(range), static_cast<index_t>(std::size(range)));
  }

  void assign(std::initializer_list<T> values) const {
    copy_from(values.begin(), static_cast<index_t>(values.size()));
  }

  host_guard<const T> read() const {
    require_contiguous();
    return {data_, size(), owner_};
  }

  host_guard<T> write() const {
    require_contiguous();
    return {data_, size(), owner_};
  }

  /// Moves the elements to a device now, so that a later launch need not.
  void prefetch(device where = {}) const { detail::prefetch(layout(), where); }

  native_guard<T> native(device where = {}) const { return {open_native(where, true), size()}; }
  native_guard<const T> native_read(device where = {}) const { return {open_native(where, false), size()}; }

private:
  template <class, int>
  friend class array;
  friend struct detail::array_access;

  /// An assignment of the user's may read the element, or keep a part of it.
  static constexpr detail::intent set_intent =
      std::is_trivially_copy_assignable_v<T> ? detail::intent::overwrite : detail::intent::update;

  array(shape_type extents, bool zeroed, int)
      : array(detail::allocate(extents.extents, Rank, sizeof(T), alignof(T), zeroed), extents) {}

  array(detail::allocation fresh, shape_type extents)
      : data_(static_cast<T*>(fresh.data)), extents_(extents), strides_(dense_strides(extents)),
        owner_(fresh.owner) {}

  array(T* data, shape_type extents, const detail::storage_ref& owner)
      : data_(data), extents_(extents), strides_(dense_strides(extents)), owner_(owner) {}

  static shape_type dense_strides(shape_type extents) {
    shape_type strides;
    strides[Rank - 1] = 1;
    for (int axis = Rank - 1; axis > 0; --axis)
      __builtin_mul_overflow(strides[axis], extents[axis], &strides[axis - 1]); // wraps only when empty
    return strides;
  }

  template <int Axis, class... Rest>
  [[gnu::always_inline]] T& locate(detail::call_site site, index_t offset, index_t index,
                                   Rest... rest) const {
    detail::check_index(site, index, extents_.extents[Axis], Axis, data_);
    if constexpr (Axis == Rank - 1)
      return data_[offset + index];
    else
      return locate<Axis + 1>(site, offset + index * strides_.extents[Axis], rest...);
  }

  /// The caller may keep a pointer, and go on from this element to its neighbours.
  [[gnu::always_inline]] T& for_update(T& element) const {
    detail::reach(owner_.get(), data_,
                  extents_.extents[0] * (Rank > 1 ? strides_.extents[0] : 1) * index_t(sizeof(T)),
                  detail::intent::update);
    return element;
  }

  template <class... Rest>
  T& alone(detail::intent wanted, detail::located_index first, Rest... rest) const {
    T& element = locate<0>(first.site, 0, first.value, rest...);
    detail::reach(owner_.get(), __builtin_addressof(element), sizeof(T), wanted);
    return element;
  }

  detail::native_view open_native(device where, bool writes) const {
    require_contiguous();
    return detail::open_native(owner_.get(), data_, static_cast<std::size_t>(size()) * sizeof(T), where,
                               writes);
  }

  void cut(const char* operation, detail::call_site site, int axis, index_t first, index_t last) {
    if (first < 0 || last < first || last > extents_[axis])
      detail::throw_bad_range(operation, site, first, last, extents_[axis], axis);
    data_ += axis == Rank - 1 ? first : first * strides_[axis];
    extents_[axis] = last - first;
  }

  void require_contiguous() const {
    if constexpr (Rank > 1)
      if (!contiguous())
        detail::throw_usage("read, write, native and reshape need contiguous elements, and this section has "
                            "gaps between its rows; clone() it first");
  }

  void copy_from(const T* source, index_t count) const {
    if (count != size()) detail::throw_mismatch("assign", extents_, ferry::shape<1>(count));
    const index_t stride = 1;
    detail::copy(layout(), {const_cast<T*>(source), sizeof(T), 1, &count, &stride});
  }

  detail::layout layout() const {
    return {data_, sizeof(T), Rank, extents_.extents, strides_.extents, owner_.get()};
  }

  // The runtime reads the first three members of a captured array, in this order.
  T* data_ = nullptr;
  shape_type extents_;
  shape_type strides_;
  detail::storage_ref owner_;
};

/// For Ferry's free functions.
struct detail::array_access {
  template <class T, int Rank>
  static array<T, Rank> make(allocation elements, shape<Rank> extents) {
    return {elements, extents};
  }

  template <class T, int Rank>
  static detail::layout layout(const array<T, Rank>& of) {
    return of.layout();
  }
};

template <class Range>
array(const Range& range) -> array<std::remove_cvref_t<decltype(*std::data(range))>>;

template <class T, class... Sizes>
  requires(sizeof...(Sizes) > 0)
array(const T*, Sizes...) -> array<T, sizeof...(Sizes)>;

} // namespace ferry
