#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace ferry {

/// The type of every index and size.
using index_t = std::int64_t;

namespace detail {
/// Any integer type, or a wrapper of one such as `constant<int>`.
template <class T>
concept integer = requires(T value) {
  static_cast<index_t>(value);
  value % 2;
};
} // namespace detail

#ifdef __clang__
#define FERRY_WARN_OF_AXIS                                                                                   \
  _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wgcc-compat\"")                      \
      __attribute__((diagnose_if(axis < 0 || axis >= Rank, "this shape has no such axis",                    \
                                 "warning"))) _Pragma("clang diagnostic pop")
#else
#define FERRY_WARN_OF_AXIS
#endif

/// Extents or a position, slowest axis first. Written as `n`, `{h, w}` or `{d, h, w}`.
template <int Rank>
struct shape {
  index_t extents[Rank]{};

  constexpr shape() = default;
  template <detail::integer... Sizes>
    requires(sizeof...(Sizes) == Rank)
  constexpr shape(Sizes... sizes) : extents{static_cast<index_t>(sizes)...} {}

  template <class Real>
    requires(Rank == 1 && std::is_floating_point_v<Real>)
  shape(Real) {
    static_assert(sizeof(Real) == 0, "a size must be an integer: write 1'000'000, not 1e6");
  }

  constexpr index_t operator[](int axis) const FERRY_WARN_OF_AXIS { return extents[axis]; }
  constexpr index_t& operator[](int axis) FERRY_WARN_OF_AXIS { return extents[axis]; }
  constexpr const index_t* begin() const { return extents; }
  constexpr const index_t* end() const { return extents + Rank; }
  constexpr bool operator==(const shape&) const = default;

  /// The product of the extents.
  constexpr index_t count() const {
    // With no loop, a kernel keeps the shape in registers from the start.
    return [this]<std::size_t... Axes>(std::index_sequence<Axes...>) {
      return (extents[Axes] * ... * 1);
    }(std::make_index_sequence<Rank>());
  }

  /// For `auto [h, w] = a.shape()`.
  template <std::size_t Axis>
  constexpr index_t get() const {
    return extents[Axis];
  }
};

#undef FERRY_WARN_OF_AXIS

template <class... Sizes>
shape(Sizes...) -> shape<sizeof...(Sizes)>;

/// `a / b` rounded up, for `a >= 0` and `b > 0`.
constexpr index_t ceil_div(index_t a, index_t b) { return a / b + (a % b != 0); }

} // namespace ferry

// NOLINTBEGIN(bugprone-std-namespace-modification): structured bindings look here
template <int Rank>
struct std::tuple_size<ferry::shape<Rank>> : std::integral_constant<std::size_t, Rank> {};

template <std::size_t Axis, int Rank>
struct std::tuple_element<Axis, ferry::shape<Rank>> {
  using type = ferry::index_t;
};
// NOLINTEND(bugprone-std-namespace-modification)
