#pragma once

#include <ferry/detail/export.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace ferry {

namespace detail {
class backend;
}

enum class device_kind { cpu, cuda, hip, opencl };

/// A handle on something that runs kernels. An empty one stands for the default device.
class FERRY_API device {
public:
  device() = default;
  explicit device(detail::backend* backend) : backend_(backend) {}

  std::string id() const;   ///< what `find_device` and FERRY_DEVICE take, such as "cpu"
  std::string name() const; ///< the maker's name for it
  device_kind kind() const;
  std::size_t memory() const;         ///< in bytes
  std::size_t max_allocation() const; ///< the bytes of the largest array
  int compute_units() const;          ///< on the CPU, the threads that a launch may use
  int vector_bits() const; ///< the width of a vector register; on a GPU, 32 for each lane of a warp

  // The limits of `for_each_group`:
  int max_group_size() const;           ///< in items
  std::size_t max_shared_bytes() const; ///< of one group, with what its collectives need
  int lanes() const;                    ///< of a warp

  bool operator==(const device& other) const { return &backend() == &other.backend(); }
  explicit operator bool() const { return backend_ != nullptr; }
  detail::backend& backend() const;

private:
  detail::backend* backend_ = nullptr;
};

FERRY_API std::vector<device> devices();
FERRY_API device default_device();
FERRY_API void set_default_device(device chosen);

/// The device called "cpu", "cuda:1" or the like. A missing one is a `device_error`.
FERRY_API device find_device(std::string_view id);

} // namespace ferry
