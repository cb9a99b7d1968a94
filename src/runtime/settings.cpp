#include "runtime/settings.hpp"

#include "runtime/trace.hpp"

#include <ferry/error.hpp>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>

namespace ferry::detail {
namespace {

using word_list = const std::vector<std::string_view>&;

constexpr int max_threads = 4096, usual_cache_mib = 256, max_cache_mib = 1 << 20;

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return normalized(value ? value : "");
}

[[noreturn]] void reject(const char* name, std::string_view word, const std::string& good) {
  throw usage_error(std::string(name) + "=" + std::getenv(name) + ": '" + std::string(word) +
                    "' is not valid. Use " + good);
}

unsigned position_of(const char* name, std::string_view word, word_list words) {
  const auto found = std::find(words.begin(), words.end(), word);
  if (found != words.end()) return static_cast<unsigned>(found - words.begin());
  std::string good;
  for (const std::string_view choice : words) (good += good.empty() ? "one of: " : ", ") += choice;
  reject(name, word, good);
}

/// The position of the variable's value in `words`, whose first is the default.
unsigned one_of(const char* name, word_list words) {
  const std::string value = variable(name);
  return value.empty() ? 0 : position_of(name, value, words);
}

/// A bit for each word in a list that commas or spaces separate.
unsigned set_of(const char* name, word_list words) {
  const std::string value = variable(name);
  unsigned bits = 0;
  for (std::size_t first = 0, last = 0; first < value.size(); first = last + 1) {
    last = std::min(value.find_first_of(", \t", first), value.size());
    if (last > first) bits |= 1U << position_of(name, value.substr(first, last - first), words);
  }
  return bits;
}

int number(const char* name, int most, int otherwise) {
  const std::string value = variable(name);
  if (value.empty()) return otherwise;
  int count = 0;
  const char* last = value.data() + value.size();
  if (std::from_chars(value.data(), last, count).ptr != last || count < 1 || count > most)
    reject(name, value, "a whole number from 1 to " + std::to_string(most));
  return count;
}

/// Absolute, since the program may change its working directory. A privileged program has no such settings.
std::filesystem::path path_in(const char* name) {
  const char *value = secure_getenv(name), *home = secure_getenv("HOME");
  std::string text(trimmed(value ? value : ""));
  if (text.starts_with("~/") && home) text.replace(0, 1, home); // as a settings file leaves it
  std::error_code ignored;
  return text.empty() ? std::filesystem::path() : std::filesystem::absolute(text, ignored);
}

std::filesystem::path cache_folder() {
  for (const auto& [name, below] :
       {std::pair("FERRY_CACHE_DIR", ""), {"XDG_CACHE_HOME", "ferry"}, {"HOME", ".cache/ferry"}})
    if (const std::filesystem::path path = path_in(name); !path.empty()) return path / below;
  return {};
}

settings read_settings() {
  settings found;
  found.device = variable("FERRY_DEVICE");
  found.threads = number("FERRY_THREADS", max_threads, 0);
  found.cache_folder = cache_folder();
  found.cache_bytes = std::uintmax_t(number("FERRY_CACHE_MIB", max_cache_mib, usual_cache_mib)) << 20;
  found.trace_file = path_in("FERRY_TRACE");
  found.specializes_at_once = one_of("FERRY_SPECIALIZE", {"hot", "always"}) != 0;
  found.cpu = instruction_set(
      one_of("FERRY_CPU", {std::begin(instruction_set_names), std::end(instruction_set_names)}));
  found.strict = strictness(one_of("FERRY_STRICT", {"0", "1", "all"}));
  found.embed_ir = one_of("FERRY_EMBED_IR", {"0", "1"}) != 0;
  found.logged = set_of("FERRY_LOG", {"devices", "launches", "copies", "compile", "exits", "ir"});
  found.disabled =
      set_of("FERRY_DISABLE", {"simd", "optimize", "specialize", "fusion", "cache", "spirv", "precompiled"});
  if (!found.trace_file.empty()) open_trace(found.trace_file);
  return found;
}

} // namespace

const settings& current_settings() {
  // Never destroyed, like all of the runtime's state: static destructors may launch.
  static const settings* const once = new settings(read_settings());
  return *once;
}

std::string normalized(std::string_view text) {
  std::string result(trimmed(text));
  for (char& letter : result)
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  return result;
}

void log_line(const std::string& text) { std::fprintf(stderr, "ferry: %s\n", text.c_str()); }

} // namespace ferry::detail
