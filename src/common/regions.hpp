// The memory that a closure reaches at one launch, and what a variant may assume about it.
#pragma once

#include <ferry/detail/stage.hpp>

#include <bit>
#include <cstring>
#include <vector>

namespace ferry::detail {

/// Below this, sizes, indices and byte offsets fit in 32-bit lanes with a bit to spare.
inline constexpr index_t small_limit = index_t(1) << 30;

inline bool is_small(index_t magnitude) { return magnitude >= 0 && magnitude < small_limit; }

/// An array's rows are short up to this many elements: the channels of a pixel, or a point's coordinates.
inline constexpr index_t short_row = 16;

struct region {
  const std::byte* begin;
  index_t size;
  index_t magnitude; ///< has every bit of the size, the extents and the strides
  bool short_rows = false;

  bool overlaps(const region& other) const {
    return begin < other.begin + other.size && other.begin < begin + size;
  }
};

template <class T>
T read_as(const std::byte* address) {
  T value;
  std::memcpy(static_cast<void*>(&value), address, sizeof value);
  return value;
}

inline bool holds_one_object(const capture& held) {
  return held.kind == capture_kind::closure || held.kind == capture_kind::reference ||
         held.kind == capture_kind::global;
}

/// The memory that capture `index` refers to.
inline region region_of(const capture* captures, std::uint32_t index, const void* closure) {
  const capture& held = captures[index];
  const auto unit = static_cast<index_t>(held.size);
  if (index == 0) return {static_cast<const std::byte*>(closure), unit, unit};
  if (held.kind == capture_kind::global) return {std::bit_cast<const std::byte*>(held.offset), unit, unit};

  const std::byte* parent = held.parent == 0 ? static_cast<const std::byte*>(closure)
                                             : region_of(captures, held.parent, closure).begin;
  const std::byte* at = parent + held.offset;
  if (held.kind == capture_kind::constant || held.kind == capture_kind::function) return {at, unit, unit};

  const auto word = [&](std::uint64_t position) { return read_as<index_t>(at + 8 * position); };
  region found{read_as<const std::byte*>(at), unit * static_cast<index_t>(held.count), 0};
  if (held.kind == capture_kind::vector) {
    found.size = word(held.count) - word(0);
  } else if (held.kind == capture_kind::span && held.count == 0) {
    found.size = word(1) * unit;
  } else if (held.kind == capture_kind::text) {
    found.size = read_as<index_t>(at - 8) * unit;
  } else if (held.kind == capture_kind::array) {
    std::uint64_t last = 0;
    bool empty = false;
    for (std::uint64_t axis = 1; axis <= held.count; ++axis) {
      const index_t extent = word(axis), stride = word(axis + held.count);
      last += static_cast<std::uint64_t>(extent - 1) * static_cast<std::uint64_t>(stride);
      empty |= extent == 0;
      found.magnitude |= extent | stride;
    }
    found.short_rows = held.count > 1 && word(2 * held.count - 1) <= short_row;
    found.size = empty ? 0 : static_cast<index_t>(last + 1) * unit;
  }
  found.magnitude |= found.size;
  return found;
}

/// A number or a pointer at a fixed place in a capture's memory, or in a global.
struct field {
  std::uint32_t holder; ///< a capture, or with `in_symbol` a host symbol
  bool in_symbol;
  std::uint64_t offset;
  std::uint32_t size;

  bool operator==(const field&) const = default;
};

struct known_field {
  field place;
  std::uint64_t bits;
};

inline std::uint64_t read_field(const field& place, const capture* captures, const void* closure,
                                const void* const* symbols) {
  const std::byte* at = place.offset + (place.in_symbol ? static_cast<const std::byte*>(symbols[place.holder])
                                                        : region_of(captures, place.holder, closure).begin);
  if (place.size == 8) return read_as<std::uint64_t>(at);
  if (place.size == 4) return read_as<std::uint32_t>(at);
  std::uint64_t bits = 0;
  std::memcpy(&bits, at, place.size);
  return bits;
}

/// What a variant assumed about its captures. It serves the launches for which exactly the same is true.
struct memory_guards {
  struct pair {
    std::uint32_t first, second; ///< positions in `used`
    bool overlap;
  };

  std::vector<std::uint32_t> used; ///< the captures whose memory the kernel touches
  std::vector<pair> pairs;
  std::vector<known_field> constants;
  bool fixed_rows = false; ///< `constants` has the length of some short rows
  bool small = true;       ///< every used region is below `small_limit`
  bool exceeds_cache = false;
};

} // namespace ferry::detail
