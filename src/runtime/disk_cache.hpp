// Files that outlast the process. Any of them may vanish or be damaged at any time, and a folder that cannot
// be used is no error: it holds nothing. Many processes may share it, with no lock.
#pragma once

#include <ferry/detail/export.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace ferry::detail::disk_cache {

struct entry {
  std::filesystem::path file;
  std::string payload;
};

/// The whole entries of `key` that this user wrote.
std::vector<entry> read(const std::string& key);

/// Puts off the entry's eviction.
void mark_used(const entry& used);

/// Adds or replaces one of the key's entries, and evicts those that were used longest ago.
void write(const std::string& key, const std::string& name, std::string_view payload);

/// A file that holds just `bytes`, for tools that read a process's libraries; or an empty path. Each `copy`
/// is a file of its own.
std::filesystem::path plain_file(std::string_view bytes, unsigned copy);

/// Where this user's files are. Empty if no setting names a place.
FERRY_API std::filesystem::path folder();

/// Why the folder cannot be written, or nothing. Makes it if need be.
FERRY_API std::string obstacle();

struct file_info {
  std::filesystem::path path;
  std::uintmax_t bytes;
  std::filesystem::file_time_type used;
};

FERRY_API std::vector<file_info> all_files();
FERRY_API std::uintmax_t size_limit();

/// The payload of an entry's file, unless it is damaged or another build's.
FERRY_API std::optional<std::string> payload_of(const std::filesystem::path& file);

} // namespace ferry::detail::disk_cache
