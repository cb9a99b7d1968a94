#pragma once

#include "backends/opencl/status.hpp"
#include "common/gpu_driver.hpp"

#include <atomic>
#include <deque>
#include <mutex>

namespace ferry::detail::opencl {

class module final : public gpu_module {
public:
  /// Builds `program`.
  module(owned<cl_program> program, cl_device_id device, const std::string& options,
         std::span<const std::string> entries);

  /// True once for each entry. Some drivers finish compiling at its first launch.
  bool is_first_launch(std::size_t entry) const;

  void enqueue(cl_command_queue queue, const gpu_launch& grid) const;

private:
  struct kernel {
    owned<cl_kernel> handle;
    std::mutex mutex; ///< the arguments are part of the handle
    std::atomic<bool> was_launched = false;
  };

  owned<cl_program> program_;
  mutable std::deque<kernel> kernels_;
};

} // namespace ferry::detail::opencl
