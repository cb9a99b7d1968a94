#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <sys/mman.h>
#include <unistd.h>

namespace ferry::detail {

/// Bytes that have a path but are on no disk, for the linker and for `dlopen`.
class memory_file {
public:
  explicit memory_file(std::string_view bytes) : descriptor_(memfd_create("ferry-kernel", MFD_CLOEXEC)) {
    for (ssize_t written = 0; !bytes.empty(); bytes.remove_prefix(static_cast<std::size_t>(written)))
      if (written = write(descriptor_, bytes.data(), bytes.size()); written <= 0) return;
    whole_ = descriptor_ >= 0;
  }
  memory_file(const memory_file&) = delete;
  ~memory_file() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  /// If false, `errno` says why.
  explicit operator bool() const { return whole_; }

  /// Not through /proc/self, under which a debugger would find a descriptor of its own.
  std::string path() const {
    return std::filesystem::canonical("/proc/self") / "fd" / std::to_string(descriptor_);
  }

private:
  int descriptor_;
  bool whole_ = false;
};

} // namespace ferry::detail
