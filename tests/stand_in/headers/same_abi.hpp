// Compares one of Ferry's declarations with a vendor's.
#pragma once

#include <string_view>
#include <type_traits>

template <class T>
concept complete = requires { sizeof(T); };

/// Whether the two are passed alike, and what they point to is laid out alike.
template <class Ours, class Theirs>
constexpr bool same_type() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    using ours = std::remove_pointer_t<Ours>;
    using theirs = std::remove_pointer_t<Theirs>;
    if constexpr (complete<ours> && complete<theirs>)
      return same_type<ours, theirs>();
    else
      return complete<ours> == complete<theirs>;
  } else {
    return sizeof(Ours) == sizeof(Theirs) &&
           std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
  }
}

template <class... Ours, class Result, class... Theirs>
constexpr bool same_parameters(void (*)(Ours...), Result (*)(Theirs...)) {
  return sizeof(Result) == sizeof(int) && (same_type<Ours, Theirs>() && ...);
}

#define TEXT_OF(symbol) #symbol

/// A symbol that the header redirects to a later version is out of date.
#define CHECK_CALL(symbol, spelling, ...)                                                                    \
  static_assert(std::string_view(TEXT_OF(symbol)) == (spelling));                                            \
  static_assert(same_parameters(static_cast<void (*)(__VA_ARGS__)>(nullptr), &::symbol));
