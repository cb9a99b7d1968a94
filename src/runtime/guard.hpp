#pragma once

#include "runtime/storage.hpp"

namespace ferry::detail {

/// Keeps a range of an array current in one place, for as long as it is counted.
struct guard final : counted {
  guard(storage* owner, const void* data, std::size_t bytes, bool writable, gpu_context* place);
  ~guard() override;

  const storage_handle array;
  const byte_range range;
  const bool writes;
  gpu_context* const device;         ///< null for the host
  std::optional<channel_lease> line; ///< on which the user's own work goes
  device_address start;
};

} // namespace ferry::detail
