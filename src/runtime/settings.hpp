#pragma once

#include "common/compiler_interface.hpp"

#include <filesystem>
#include <string>
#include <string_view>

namespace ferry::detail {

enum class topic { devices, launches, copies, compile, exits, ir };
enum class feature { simd, optimize, specialize, fusion, cache, spirv, precompiled };
enum class strictness { off, fallbacks, all };

/// The FERRY_* variables, read once.
struct settings {
  std::string device;
  int threads = 0; ///< 0 for one per core
  instruction_set cpu = instruction_set::native;
  strictness strict = strictness::off;
  bool embed_ir = false;
  bool specializes_at_once = false;
  std::filesystem::path cache_folder; ///< absolute, or empty for none
  std::uintmax_t cache_bytes = 0;
  std::string trace_file;
  unsigned logged = 0;
  unsigned disabled = 0;

  bool logs(topic which) const { return logged >> static_cast<unsigned>(which) & 1; }
  bool allows(feature which) const { return !(disabled >> static_cast<unsigned>(which) & 1); }
};

/// Throws `usage_error`, at each call, while a variable has a bad value.
const settings& current_settings();

/// Without surrounding white space, in lower case.
FERRY_API std::string normalized(std::string_view text);

/// Writes one line to stderr.
void log_line(const std::string& text);

} // namespace ferry::detail
