// The devices' addresses. They are outside what the host can map, so host code that follows one faults.
// An address holds the number of its region, which makes the check of a kernel's access a single lookup.
#pragma once

#include <cstddef>
#include <cstdint>

namespace stand_in {

using address = std::uint64_t;

struct region {
  std::byte* bytes; ///< where it really is
  std::size_t size; ///< 0 once freed
  int context;      ///< the only one that may use it
  int users;        ///< operations in streams that have yet to run
  bool on_host;     ///< pinned memory
};

inline constexpr int offset_bits = 36, region_bits = 19;
inline constexpr address first_address = address{1} << (offset_bits + region_bits);

/// Regions start at this offset, so that they are aligned no better than a driver promises.
inline constexpr std::size_t region_alignment = 256;

inline constinit region regions[std::size_t{1} << region_bits]{};

inline address address_of(const region& of) {
  return first_address + (static_cast<address>(&of - regions) << offset_bits) + region_alignment;
}

/// The region that an address was derived from, whether or not it is within bounds. Null for a host address.
inline region* region_near(address at) {
  return at >> (offset_bits + region_bits) == 1 ? &regions[(at - first_address) >> offset_bits] : nullptr;
}

/// Where `size` bytes really are, or null unless they lie in one live region of `context`.
inline std::byte* translate(address at, std::size_t size, int context) {
  const region* in = region_near(at);
  if (!in || in->context != context) return nullptr;
  const address offset = at - address_of(*in);
  return offset < in->size && size <= in->size - offset ? in->bytes + offset : nullptr;
}

/// For memory that nobody has written. Large blocks get it only at the front.
inline void fill_with_garbage(std::byte* bytes, std::size_t size) {
  constexpr std::size_t limit = std::size_t{64} << 20;
  for (std::size_t k = 0; k < size && k < limit; ++k) bytes[k] = static_cast<std::byte>(k * 0x3b + 0x5b | 1);
}

} // namespace stand_in
