// Stored code is sealed with its key, which covers Ferry's build, and with a checksum.
#pragma once

#include <ferry/detail/export.hpp>

#include <optional>
#include <string>

namespace ferry::detail {

/// 32 hexadecimal digits that stand for `bytes` in this build of Ferry.
std::string key_of(std::string_view bytes);

FERRY_API std::string seal(std::string_view key, std::string_view payload);

/// Nothing if `sealed` is damaged, or was made for another key.
std::optional<std::string_view> unseal(std::string_view key, std::string_view sealed);

} // namespace ferry::detail
