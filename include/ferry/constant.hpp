#pragma once

#include <type_traits>

namespace ferry {

/// A captured value that is compiled into the kernel. Each distinct value costs one compilation.
template <class T>
class constant {
  static_assert(std::is_trivially_copyable_v<T>, "ferry::constant needs a trivially copyable type");

public:
  constexpr explicit constant(const T& value) : value_(value) {}
  constexpr operator T() const { return value_; }
  constexpr const T& value() const { return value_; }

private:
  T value_;
};

} // namespace ferry
