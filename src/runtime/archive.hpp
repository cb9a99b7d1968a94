// Turns plain structures into bytes and back, for the same build of Ferry. Pointers are left out.
#pragma once

#include <chrono>
#include <cstring>
#include <ranges>
#include <string>

namespace ferry::detail {

/// Calls `archive.bytes` for each number in `value`, and `archive.length` for each string and vector.
template <class Archive, class T>
void visit_parts(Archive& archive, T& value) {
  using type = std::remove_const_t<T>;
  if constexpr (std::is_pointer_v<type>) {
    return;
  } else if constexpr (std::is_scalar_v<type> || std::is_same_v<type, std::chrono::nanoseconds>) {
    archive.bytes(&value, sizeof value);
  } else if constexpr (std::ranges::range<type>) {
    if constexpr (requires { value.capacity(); }) archive.length(value);
    if constexpr (std::is_arithmetic_v<std::ranges::range_value_t<type>>)
      archive.bytes(std::data(value), std::size(value) * sizeof(std::ranges::range_value_t<type>));
    else
      for (auto& element : value) visit_parts(archive, element);
  } else {
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wc++26-extensions"
    auto& [... members] = value;
#pragma clang diagnostic pop
    (visit_parts(archive, members), ...);
  }
}

struct archive_writer {
  void bytes(const void* from, std::size_t size) { packed.append(static_cast<const char*>(from), size); }
  void length(const auto& list) {
    const std::size_t size = list.size();
    bytes(&size, sizeof size);
  }

  std::string packed;
};

struct archive_reader {
  void bytes(void* to, std::size_t size) {
    whole &= size <= rest.size();
    if (whole) rest.remove_prefix(rest.copy(static_cast<char*>(to), size));
  }
  void length(auto& list) {
    std::size_t size = 0;
    bytes(&size, sizeof size);
    whole &= size <= rest.size();
    if (whole) list.resize(size);
  }

  std::string_view rest;
  bool whole = true;
};

std::string pack(const auto&... values) {
  archive_writer writer;
  (visit_parts(writer, values), ...);
  return std::move(writer.packed);
}

/// Returns false unless `bytes` held just these.
bool unpack(std::string_view bytes, auto&... values) {
  archive_reader reader{bytes};
  (visit_parts(reader, values), ...);
  return reader.whole && reader.rest.empty();
}

} // namespace ferry::detail
