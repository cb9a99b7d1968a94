#pragma once

#include "common/regions.hpp"
#include "runtime/gpu_context.hpp"

namespace ferry::detail::gpu {

/// Host memory that is in no array, such as a vector's or a variable's, copied to the device for one launch.
class host_copy {
public:
  explicit host_copy(const region& bytes) : begin_(bytes.begin), end_(bytes.begin + bytes.size) {}

  /// Takes in a region that starts no earlier, if the two overlap.
  bool absorb(const region& other);

  /// The kernel may store to `part`, in aligned units of `grain` bytes.
  void may_write(const region& part, std::uint32_t grain) { written_.push_back({part, grain}); }

  bool is_exactly(const region& bytes) const { return bytes.begin == begin_ && bytes.size == end_ - begin_; }

  /// With `overwritten`, the kernel stores to every byte and reads none.
  void send(channel& line, bool overwritten);

  device_address address_of(const std::byte* host) const;

  /// Starts to fetch what may have been stored. Returns whether there is any.
  bool fetch(channel& line);

  /// After the fetch has ended, writes what has changed, and nothing else: other threads may be using the
  /// rest.
  void write_back() const;

private:
  struct written_part {
    region bytes;
    std::uint32_t grain;
    std::unique_ptr<std::byte[]> after{};
  };

  const std::byte *begin_, *end_;
  std::vector<written_part> written_;
  std::unique_ptr<std::byte[]> before_;
  bool overwritten_ = false;
  device_block block_;
};

} // namespace ferry::detail::gpu
