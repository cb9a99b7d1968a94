#pragma once

#include <fcntl.h>
#include <optional>
#include <string>
#include <sys/stat.h>
#include <unistd.h>

namespace ferry::detail {

/// Owns a file descriptor. Streams cannot tell who owns a file, and would leave it open across `exec`.
class open_file {
public:
  explicit open_file(int descriptor) : descriptor_(descriptor) {}
  open_file(const open_file&) = delete;
  ~open_file() {
    if (*this) close(descriptor_);
  }

  explicit operator bool() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }
  void disown() { descriptor_ = -1; }

  std::optional<struct stat> status() const {
    struct stat found{};
    return fstat(descriptor_, &found) == 0 ? std::optional(found) : std::nullopt;
  }

  /// Nothing unless all are there.
  std::optional<std::string> read(off_t offset, std::size_t size) const {
    std::string bytes(size, 0);
    if (pread(descriptor_, bytes.data(), size, offset) != static_cast<ssize_t>(size)) return {};
    return bytes;
  }

  /// If false, `errno` says why.
  bool write(std::string_view bytes) const {
    for (ssize_t written = 0; !bytes.empty(); bytes.remove_prefix(static_cast<std::size_t>(written)))
      if (written = ::write(descriptor_, bytes.data(), bytes.size()); written <= 0) return false;
    return true;
  }

private:
  int descriptor_;
};

} // namespace ferry::detail
