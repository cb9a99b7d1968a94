#pragma once

#include "support/oracle.hpp"

#include <algorithm>
#include <functional>
#include <vector>

namespace support {

using item1 = ferry::item<1>;

/// Each element of `got` is `wanted(i)`.
template <class T, class Wanted>
[[clang::optnone]] void expect_each(const ferry::array<T>& got, Wanted wanted,
                                    place where = place::current()) {
  std::vector<T> values;
  values.reserve(got.size());

  for (index_t i = 0; i < got.size(); ++i) values.push_back(static_cast<T>(wanted(i)));
  expect_same(got.read().data(), values.data(), got.size(), where);
}

/// What `f` returns for each item of `groups` groups of `size`, by its global position.
template <class F>
auto results_of(index_t groups, index_t size, const F& f) {
  ferry::array<std::invoke_result_t<F, item1>> out(groups * size);
  ferry::for_each_group(groups, size, [=](item1 it) { out[it.global[0]] = f(it); });
  return out;
}

/// Affine maps under composition, which does not commute.
struct affine {
  std::uint32_t scale, shift;
  bool operator==(const affine&) const = default;
  friend affine operator*(affine a, affine b) { return {a.scale * b.scale, a.shift * b.scale + b.shift}; }
};

inline affine map_of(index_t i) { return {hash(i) | 1, hash(i + 7777)}; }

} // namespace support
