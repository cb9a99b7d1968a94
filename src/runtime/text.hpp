// Pieces of messages.
#pragma once

#include <ferry/shape.hpp>

#include <string>

namespace ferry::detail {

/// "7" for one number, and "(3, 4)" or "{3, 4}" for several, by the two letters of `brackets`.
inline std::string numbers_text(const index_t* numbers, int count, const char* brackets = "{}") {
  std::string text;
  for (int k = 0; k < count; ++k) text += (k ? ", " : "") + std::to_string(numbers[k]);
  return count == 1 ? text : brackets[0] + text + brackets[1];
}

inline std::string site_text(const char* file, int line) {
  return line > 0 ? file + (":" + std::to_string(line)) : file;
}

} // namespace ferry::detail
