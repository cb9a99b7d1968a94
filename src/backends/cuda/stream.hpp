#pragma once

#include "backends/cuda/driver.hpp"

namespace ferry::detail::cuda {

/// The size of each of a stream's two pinned buffers: enough to hide the cost of a call, and small enough to
/// stay in the host's cache.
inline constexpr std::size_t staging_bytes = std::size_t{2} << 20;

struct loaded_module final : gpu_module {
  std::string image; ///< HIP may go on reading it after the load
  handle loaded = nullptr;
  std::vector<handle> functions;
};

std::unique_ptr<gpu_stream> make_stream(connection device);

} // namespace ferry::detail::cuda
