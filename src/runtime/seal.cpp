#include "runtime/seal.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cinttypes>
#include <cstdio>

namespace ferry::detail {
namespace {

/// A hash of Ferry's sources and of LLVM's version.
constexpr std::uint64_t build =
#include "build_hash.inc"
    ;

constexpr std::size_t key_size = 32;

} // namespace

std::string key_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(bytes.data(), bytes.size(), build);
  std::string digits(key_size, 0);
  std::snprintf(digits.data(), key_size + 1, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
  return digits;
}

std::string seal(std::string_view key, std::string_view payload) {
  const std::string sealed = std::string(key).append(payload);
  return sealed + key_of(sealed);
}

std::optional<std::string_view> unseal(std::string_view key, std::string_view sealed) {
  if (sealed.size() < 2 * key_size || !sealed.starts_with(key)) return {};
  const std::string_view checked = sealed.substr(0, sealed.size() - key_size);
  if (!sealed.ends_with(key_of(checked))) return {};
  return checked.substr(key_size);
}

} // namespace ferry::detail
