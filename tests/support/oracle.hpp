// Compares a kernel with the same callable in a host loop.
#pragma once

#include "support/expect.hpp"

#include <cmath>
#include <cstdint>
#include <type_traits>

namespace support {

/// A prime that covers several steps of the widest code, and leaves a tail.
inline constexpr index_t items = 1031;

/// Scrambles an index.
inline std::uint32_t hash(index_t i) {
  auto bits = static_cast<std::uint32_t>(i) * 0x9e3779b1U + 0x7f4a7c15U;
  bits = (bits ^ bits >> 15) * 0x85ebca6bU;
  return bits ^ bits >> 13;
}

/// Repeatable values: integers from 0 to 999, and floating-point numbers from -4 to 4.
template <class T, class... Sizes>
ferry::array<T, sizeof...(Sizes)> noise(index_t seed, Sizes... sizes) {
  ferry::array<T, sizeof...(Sizes)> result(sizes...);
  index_t position = seed << 20;
  for (T& value : result.write()) {
    const std::uint32_t bits = hash(position++);
    value = std::is_integral_v<T> ? static_cast<T>(bits % 1000) : static_cast<T>(bits / 536870912.0 - 4);
  }
  return result;
}

/// Equality that tells -0.0 from 0.0, and ignores the payloads of NaNs.
template <class T>
bool same(const T& a, const T& b) {
  if constexpr (std::is_floating_point_v<T>)
    return a == b ? std::signbit(a) == std::signbit(b) : std::isnan(a) && std::isnan(b);
  else
    return a == b;
}

template <class T>
[[gnu::noinline]] void expect_same(const T* got, const T* wanted, index_t count,
                                   place where = place::current()) {
  for (index_t i = 0; i < count; ++i)
    if (!same(got[i], wanted[i]))
      return fail("element " + std::to_string(i) + " of " + std::to_string(count) + " is " +
                      testing::PrintToString(got[i]) + ", not " + testing::PrintToString(wanted[i]),
                  where);
}

template <class T, int Rank>
[[gnu::noinline]] void expect_same(const ferry::array<T, Rank>& got, const ferry::array<T, Rank>& wanted,
                                   place where = place::current()) {
  if (got.shape() != wanted.shape()) return fail("the shapes differ", where);
  expect_same(got.read().data(), wanted.read().data(), got.size(), where);
}

/// The serial loop, which gives each result of `f` to `take`. It is left unoptimized, to build quickly.
template <int Rank, class F, class Take>
[[clang::optnone]] void serial_loop(ferry::shape<Rank> extents, F& f, Take take) {
  const index_t width = extents[Rank - 1], height = Rank > 1 ? extents[Rank / 3] : 1;
  for (index_t i = 0, count = extents.count(); i < count; ++i)
    if constexpr (Rank == 1)
      take(i, [&] { return f(i); });
    else if constexpr (Rank == 2)
      take(i, [&] { return f(i / width, i % width); });
    else
      take(i, [&] { return f(i / width / height, i / width % height, i % width); });
}

template <int Rank, class F>
void serial_for_each(ferry::shape<Rank> extents, F&& f) {
  serial_loop(extents, f, [](index_t, const auto& item) { item(); });
}

/// `generate(extents, f)` gives what the serial loop gives. Returns the number of items resumed.
template <int Rank, class F>
index_t check_values(ferry::shape<Rank> extents, F&& f, lanes wanted = lanes::vector,
                     place where = place::current()) {
  const counts counted;
  const auto got = ferry::generate(extents, f);
  counted.expect(wanted, where);
  const auto serial = decltype(got)(extents);
  auto* const out = serial.write().data();
  serial_loop(extents, f, [out](index_t i, const auto& item) { out[i] = item(); });
  expect_same(got, serial, where);
  return counted.resumed();
}

/// `f` matches the serial loop over `items` items, on vector lanes and with no exit.
template <class F>
void check_vectorized(F&& f, place where = place::current()) {
  if (const index_t resumed = check_values(ferry::shape(items), f, lanes::vector, where))
    fail(std::to_string(resumed) + " items exited", where);
}

/// `f` matches the serial loop over `items` items, however it is compiled.
template <class F>
void check_result(F&& f, place where = place::current()) {
  check_values(ferry::shape(items), f, lanes::any, where);
}

/// `make(out)` gives a kernel that writes to `out`. A launch and the serial loop must leave equal copies of
/// `start`. Returns the number of items resumed.
template <int Rank, class Array, class Make>
index_t check_writes(ferry::shape<Rank> extents, const Array& start, const Make& make,
                     lanes wanted = lanes::vector, place where = place::current()) {
  const Array got = start.clone(), serial = start.clone();
  const counts counted;
  ferry::for_each(extents, make(got));
  counted.expect(wanted, where);
  serial_for_each(extents, make(serial));
  expect_same(got, serial, where);
  return counted.resumed();
}

} // namespace support
