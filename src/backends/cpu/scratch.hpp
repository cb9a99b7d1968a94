#pragma once

#include <ferry/error.hpp>

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <string>

namespace ferry::detail::cpu {

/// Uninitialized memory, on the stack when it is at most `Inline` bytes.
template <std::size_t Inline>
class scratch {
public:
  explicit scratch(std::size_t bytes, std::size_t alignment = 64) {
    if (bytes <= Inline && alignment <= 64) return;
    alignment = alignment < 64 ? 64 : alignment;
    data_ = static_cast<std::byte*>(std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment));
    if (!data_)
      throw device_error("there is no memory for " + std::to_string(bytes) + " bytes of scratch space");
  }
  scratch(const scratch&) = delete;
  ~scratch() {
    if (data_ != local_) std::free(data_);
  }

  std::byte* data() const { return data_; }

private:
  alignas(64) std::byte local_[Inline];
  std::byte* data_ = local_;
};

} // namespace ferry::detail::cpu
