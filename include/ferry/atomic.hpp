// Atomic updates of plain numbers. Each returns the old value, and orders no other access.
#pragma once

#include <concepts>
#include <type_traits>

namespace ferry {
namespace detail {

template <class T>
concept atomic_number = (std::integral<T> || std::floating_point<T>) && !std::same_as<T, bool> &&
                        !std::is_const_v<T> && sizeof(T) <= 8;

} // namespace detail

/// Integers wrap.
template <detail::atomic_number T>
T atomic_add(T& target, std::type_identity_t<T> value) {
  return __atomic_fetch_add(&target, value, __ATOMIC_RELAXED);
}

/// As with `std::fmin`, a NaN gives way to a number.
template <detail::atomic_number T>
T atomic_min(T& target, std::type_identity_t<T> value) {
  return __atomic_fetch_min(&target, value, __ATOMIC_RELAXED);
}

/// As with `std::fmax`, a NaN gives way to a number.
template <detail::atomic_number T>
T atomic_max(T& target, std::type_identity_t<T> value) {
  return __atomic_fetch_max(&target, value, __ATOMIC_RELAXED);
}

} // namespace ferry
