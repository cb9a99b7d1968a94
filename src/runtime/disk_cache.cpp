#include "runtime/disk_cache.hpp"

#include "common/open_file.hpp"
#include "runtime/seal.hpp"
#include "runtime/settings.hpp"

#include <algorithm>
#include <cstring>
#include <sys/resource.h>

namespace ferry::detail::disk_cache {
namespace {

namespace fs = std::filesystem;

/// A file lies in the shard of its first letter. Each has its share of the limit, so a write scans only one.
constexpr std::string_view shards = "0123456789abcdef";
constexpr std::size_t max_entries_of_key = 16;

bool enabled() { return current_settings().allows(feature::cache) && !folder().empty(); }
fs::path shard_of(const std::string& name) { return folder() / name.substr(0, 1); }

/// Code is run only from what no other user can have written.
bool is_private(const struct stat& status) {
  return status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::optional<std::string> read_private(const fs::path& path) {
  const open_file file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  const std::optional<struct stat> status = file.status();
  if (!status || !S_ISREG(status->st_mode) || !is_private(*status) ||
      std::uintmax_t(status->st_size) > size_limit())
    return {};
  return file.read(0, status->st_size);
}

void list_shard(const fs::path& shard, std::vector<file_info>& files) {
  std::error_code problem, gone;
  for (fs::directory_iterator next(shard, problem), end; next != end; next.increment(problem))
    if (const std::uintmax_t bytes = next->file_size(gone); !gone)
      files.push_back({next->path(), bytes, next->last_write_time(gone)});
}

/// Also takes what a killed writer has left.
void trim(const std::string& key) {
  std::vector<file_info> files;
  list_shard(shard_of(key), files);
  std::ranges::sort(files, std::greater(), &file_info::used);
  std::uintmax_t bytes = 0;
  std::size_t of_key = 0;
  std::error_code ignored;
  for (const file_info& file : files) {
    const bool too_many = file.path.filename().native().starts_with(key) && ++of_key > max_entries_of_key;
    if (!too_many) bytes += file.bytes;
    if (too_many || bytes > size_limit() / shards.size()) fs::remove(file.path, ignored);
  }
}

/// Returns why it cannot, or nothing.
std::string try_write(const std::string& name, std::string_view bytes) {
  if (std::string why = obstacle(); !why.empty()) return why;
  rlimit largest{};
  getrlimit(RLIMIT_FSIZE, &largest); // a write past it ends the process
  if (bytes.size() > std::min<std::uintmax_t>(largest.rlim_cur, size_limit() / shards.size()))
    return "the file is too large";
  const fs::path shard = shard_of(name);
  mkdir(shard.c_str(), S_IRWXU);
  std::string partial = shard / "partial-XXXXXX";
  const open_file file(mkostemp(partial.data(), O_CLOEXEC));
  if (!file) return std::strerror(errno);
  if (file.write(bytes) && rename(partial.c_str(), (shard / name).c_str()) == 0) return {};
  const int cause = errno;
  unlink(partial.c_str());
  return std::strerror(cause);
}

bool write_file(const std::string& key, const std::string& suffix, std::string_view bytes) {
  const std::string why = try_write(key + suffix, bytes);
  if (why.empty())
    trim(key);
  else if (current_settings().logs(topic::compile))
    log_line("nothing is kept in " + folder().string() + ": " + why);
  return why.empty();
}

} // namespace

fs::path folder() {
  const fs::path& root = current_settings().cache_folder;
  return root.empty() ? root : root / ("kernels-" + std::to_string(geteuid()));
}

std::uintmax_t size_limit() { return current_settings().cache_bytes; }

std::string obstacle() {
  if (folder().empty()) return "none of FERRY_CACHE_DIR, XDG_CACHE_HOME and HOME is set";
  struct stat status{};
  if (lstat(folder().c_str(), &status) != 0) {
    fs::path path;
    int cause = 0;
    for (const fs::path& part : folder()) {
      path /= part;
      if (mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST && cause == 0) cause = errno;
    }
    if (lstat(folder().c_str(), &status) != 0) return std::strerror(cause ? cause : errno);
  }
  if (!S_ISDIR(status.st_mode) || !is_private(status))
    return "it is not a folder that only this user can write";
  return access(folder().c_str(), W_OK) == 0 ? "" : std::strerror(errno);
}

std::optional<std::string> payload_of(const fs::path& file) {
  const std::string name = file.filename(), sealed = read_private(file).value_or("");
  const std::optional<std::string_view> payload = unseal(name.substr(0, name.find('-')), sealed);
  return payload ? std::optional<std::string>(*payload) : std::nullopt;
}

std::vector<entry> read(const std::string& key) {
  std::vector<entry> found;
  if (!enabled()) return found;
  std::error_code problem;
  for (fs::directory_iterator next(shard_of(key), problem), end; next != end; next.increment(problem)) {
    if (!next->path().filename().native().starts_with(key + "-")) continue;
    if (std::optional<std::string> payload = payload_of(next->path()))
      found.push_back({next->path(), std::move(*payload)});
  }
  return found;
}

void mark_used(const entry& used) { utimensat(AT_FDCWD, used.file.c_str(), nullptr, AT_SYMLINK_NOFOLLOW); }

void write(const std::string& key, const std::string& name, std::string_view payload) {
  if (enabled()) write_file(key, "-" + name, seal(key, payload));
}

fs::path plain_file(std::string_view bytes, unsigned copy) {
  if (!enabled() || !obstacle().empty()) return {};
  const std::string key = key_of(bytes), suffix = "." + std::to_string(copy) + ".so";
  const fs::path path = shard_of(key) / (key + suffix);
  return read_private(path) == bytes || write_file(key, suffix, bytes) ? path : fs::path();
}

std::vector<file_info> all_files() {
  std::vector<file_info> files;
  std::error_code ignored;
  if (folder().empty() || fs::is_symlink(folder(), ignored)) return files;
  for (const char letter : shards) list_shard(shard_of({letter}), files);
  return files;
}

} // namespace ferry::detail::disk_cache
