// What generated kernels are built against.
#pragma once

#include "host_item.hpp"

#include <ferry/ferry.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

// The compiler sees no body for these, so that calling one is an exit.
extern "C" std::uint32_t fuzz_opaque(std::uint32_t value);
extern "C" void fuzz_scramble(void* bytes, std::size_t count);

namespace fuzz {

using i8 = std::int8_t;
using u8 = std::uint8_t;
using i16 = std::int16_t;
using u16 = std::uint16_t;
using i32 = std::int32_t;
using u32 = std::uint32_t;
using i64 = std::int64_t;
using u64 = std::uint64_t;
using f32 = float;
using f64 = double;

struct thrown {
  i64 item;
  u32 value;
};

template <class T>
bool can_divide(T dividend, T divisor) {
  return divisor != 0 && (dividend != std::numeric_limits<T>::min() || divisor != T(-1));
}

template <class T>
T quotient(T dividend, T divisor) {
  return can_divide(dividend, divisor) ? T(dividend / divisor) : dividend;
}

template <class T>
T modulo(T dividend, T divisor) {
  return can_divide(dividend, divisor) ? T(dividend % divisor) : divisor;
}

template <class T>
T magnitude(T number) {
  return number < 0 ? T(-std::make_unsigned_t<T>(number)) : number;
}

template <class T, class Real>
T to_integer(Real number) {
  using limits = std::numeric_limits<T>;
  return number > Real(limits::min()) && number < Real(limits::max()) ? T(number) : T(1);
}

/// Associative and not commutative: each operand is a 16-bit factor and a 16-bit term.
struct compose {
  u32 operator()(u32 a, u32 b) const { return (a >> 16) * (b >> 16) << 16 | u16(a * (b >> 16) + b); }
};

/// A lane that has returned gives 0.
template <class Lanes>
u32 shuffle_live(const Lanes& lanes, u32 value, u32 source) {
  const u64 live = lanes.ballot(true);
  const u32 other = lanes.shuffle(value, source);
  return live >> source % lanes.size() & 1 ? other : 0;
}

/// One kernel at one size. It makes the data, and checks the launch against the host loop.
/// A `layout` lists the types of an element's fields, as in "u8 f32". Data depends on the name alone, and so
/// stays the same while a kernel shrinks.
class trial {
public:
  trial(u64 seed, std::array<int, 3> size);

  template <class T>
  T scalar(const char* name, const char* layout) const {
    T value;
    fill({name, layout, &value, 1});
    return value;
  }

  template <class T>
  std::vector<T> vector(const char* name, const char* layout, i64 count) {
    std::vector<T> elements(count);
    watch({name, layout, elements.data(), count});
    return elements;
  }

  /// The middle of an array whose rows are longer by `margin` at each end.
  template <class T, class... Sizes>
  ferry::array<T, sizeof...(Sizes)> array(const char* name, const char* layout, int margin, Sizes... sizes) {
    constexpr int rank = sizeof...(Sizes);
    ferry::shape<rank> extents(sizes...), outer = extents, origin;
    outer[rank - 1] += 2 * margin;
    origin[rank - 1] = margin;
    const ferry::array<T, rank> whole(outer);
    watch({name, layout, guards_.emplace_back(whole.template reinterpret<char>().write()).data(),
           whole.size()});
    return whole.section(origin, extents);
  }

  ferry::array<i32> permutation(i64 count) const;

  template <int Rank, class F>
  void launch(ferry::shape<Rank> extents, const F& f, const ferry::options& options = {}) {
    const auto in_ferry = [&] { ferry::for_each(extents, f, options); };
    const auto on_host = [&] {
      if constexpr (Rank == 1)
        f(item_);
      else if constexpr (Rank == 2)
        f(item_ / w, item_ % w);
      else
        f(item_ / w / h, item_ / w % h, item_ % w);
    };
    compare(Rank, action(on_host), action(in_ferry));
  }

  /// As many groups as cover `extents`.
  template <int Rank, class F>
  void launch_groups(ferry::shape<Rank> extents, ferry::shape<Rank> size, const F& f,
                     const ferry::options& options = {}) {
    for (int axis = 0; axis < Rank; ++axis) extents[axis] = (extents[axis] + size[axis] - 1) / size[axis];
    const auto in_ferry = [&] { ferry::for_each_group(extents, size, f, options); };
    const auto on_host = [&] {
      if (item_ == 0) run_host_groups(extents, size, f);
    };
    compare(Rank, action(on_host), action(in_ferry));
  }

  i64 d, h, w, n; ///< the extents, and their product
  i64 m, r;       ///< a small positive factor, and a radius

private:
  struct memory {
    const char *name, *layout;
    void* data;
    i64 count;
  };

  /// Builds faster than `std::function`.
  struct action {
    template <class F>
    explicit action(const F& f)
        : call([](const void* held) { (*static_cast<const F*>(held))(); }), state(&f) {}
    void operator()() const { call(state); }

    void (*call)(const void*);
    const void* state;
  };

  using snapshot = std::vector<std::string>;

  void fill(const memory& target) const;
  void watch(const memory& target);
  snapshot save() const;
  void compare(int rank, action on_host, action in_ferry);
  void compare_memory(const snapshot& before, const snapshot& expected, bool finished) const;
  std::string position(int rank) const;

  u64 seed_;
  i64 item_ = 0;
  std::vector<memory> watched_;
  std::vector<ferry::host_guard<char>> guards_; ///< keep that memory current
};

struct test_case {
  u64 number, seed;
  void (*run)(trial&);
  std::vector<std::array<int, 3>> sizes;
};

struct registration {
  explicit registration(const test_case& added);
};

/// How a launch differed from the host loop.
struct mismatch {
  const char* kind;
  std::string details;
};

} // namespace fuzz
