#pragma once

#include "backends/opencl/platforms.hpp"
#include "common/gpu_driver.hpp"

#include <atomic>
#include <mutex>

namespace ferry::detail::opencl {

/// Why Ferry cannot use a device at all, or nothing.
std::string why_unusable(cl_device_id id);

std::string name_of(cl_device_id id);

class device final : public gpu_device {
public:
  device(const platform& owner, cl_device_id id, bool allow_spirv);

  cl_device_id id() const { return id_; }

  const gpu_description& describe() override { return description_; }
  void* allocate(std::size_t bytes) override;
  void release(void* buffer) noexcept override;
  void check_foreign(void* buffer, std::size_t bytes) override;
  std::unique_ptr<gpu_module> load(std::string_view image, std::span<const std::string> entries) override;
  std::unique_ptr<gpu_stream> make_stream() override;

private:
  cl_context context();
  owned<cl_command_queue> make_queue();
  cl_int commit(cl_mem buffer);

  platform platform_;
  cl_device_id id_;
  gpu_description description_;
  std::string build_options_;
  clCreateProgramWithILKHR_fn create_from_spirv_ = nullptr;
  std::atomic<std::size_t> allocated_ = 0;

  std::mutex context_mutex_, commit_mutex_;
  cl_context context_ = nullptr;
  owned<cl_command_queue> commit_queue_;
};

} // namespace ferry::detail::opencl
