#pragma once

#include "common/open_file.hpp"

#include <filesystem>
#include <sys/mman.h>

namespace ferry::detail {

/// Bytes that have a path but are on no disk, for the linker and for `dlopen`.
class memory_file {
public:
  /// A profiler shows the end of `name`.
  explicit memory_file(std::string_view bytes, const std::string& name = "ferry")
      : file_(memfd_create(name.substr(name.size() - std::min(name.size(), max_name)).c_str(), MFD_CLOEXEC)),
        whole_(file_ && file_.write(bytes)), identity_(whole_ ? identity() : std::nullopt) {}

  /// The program may have closed the descriptor, and have its number for a file of its own.
  ~memory_file() {
    if (whole_ && identity() != identity_) file_.disown();
  }

  /// If false, `errno` says why.
  explicit operator bool() const { return whole_; }

  /// Not through /proc/self, under which a debugger would find a descriptor of its own.
  std::string path() const {
    return std::filesystem::read_symlink("/proc/self").string().insert(0, "/proc/") + "/fd/" +
           std::to_string(file_.descriptor());
  }

private:
  static constexpr std::size_t max_name = 200;

  std::optional<std::pair<dev_t, ino_t>> identity() const {
    const std::optional<struct stat> found = file_.status();
    return found ? std::optional(std::pair(found->st_dev, found->st_ino)) : std::nullopt;
  }

  open_file file_;
  bool whole_;
  std::optional<std::pair<dev_t, ino_t>> identity_;
};

} // namespace ferry::detail
