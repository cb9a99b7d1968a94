#pragma once

#include <ferry/device.hpp>

#include <chrono>
#include <stop_token>

namespace ferry {

namespace detail {
/// A `bool` that remembers whether it was given, so that a launch overrides only what it names.
template <bool Default>
struct flag {
  constexpr flag() = default;
  constexpr flag(bool on) : value(on), given(true) {}
  constexpr operator bool() const { return value; }

  bool value = Default;
  bool given = false;
};
} // namespace detail

/// The last argument of every launch. Members left out come from the enclosing `scoped_options`.
struct options {
  using duration = std::chrono::duration<double>;

  ferry::device device{};
  duration timeout = duration::max(); ///< counts from the moment the kernel is compiled and starts
  std::stop_token stop{};
  detail::flag<true> checked{};    ///< false drops bounds and division checks
  detail::flag<false> fast_math{}; ///< true waives IEEE arithmetic
};

/// Sets options for the launches that this thread makes while it lives. Scopes nest.
class FERRY_API scoped_options {
public:
  explicit scoped_options(const options& chosen);
  ~scoped_options();
  scoped_options(const scoped_options&) = delete;
  scoped_options& operator=(const scoped_options&) = delete;

private:
  options merged_;
  const options* outer_;
};

} // namespace ferry
