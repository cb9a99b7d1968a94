#pragma once

#include <ferry/detail/storage.hpp>

namespace ferry {

/// What `array::read` and `array::write` return: the elements as a contiguous range, current and alive for
/// as long as the guard is.
template <class T>
class host_guard {
public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;
  using iterator = T*;
  using const_iterator = T*;

  host_guard(T* data, index_t size, const detail::storage_ref& owner)
      : data_(data), size_(size), owner_(size > 0 ? open(owner.get()) : nullptr) {}

  T* data() const { return data_; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }
  std::size_t size() const { return static_cast<std::size_t>(size_); }
  bool empty() const { return size_ == 0; }

  T& operator[](detail::located_index index) const {
    detail::check_index(index.site, index.value, size_, 0, data_);
    return data_[index.value];
  }

private:
  /// In a kernel, the guard is a plain count, and only `reach` is left.
  detail::storage* open(detail::storage* owner) const {
    constexpr bool writes = !std::is_const_v<T>;
    const index_t bytes = size_ * index_t(sizeof(T));
    detail::reach(owner, data_, bytes, writes ? detail::intent::update : detail::intent::read);
    return detail::ferry_open_guard(owner, data_, static_cast<std::size_t>(bytes), writes);
  }

  T* data_;
  index_t size_;
  detail::storage_ref owner_;
};

} // namespace ferry
