#include "backends/opencl/stream.hpp"

#include "backends/opencl/host_state.hpp"
#include "backends/opencl/module.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <optional>
#include <utility>

namespace ferry::detail::opencl {
namespace {

cl_mem memory_of(device_address address) { return static_cast<cl_mem>(address.buffer); }

/// Intel's CPU driver uses host memory in place only if it is whole pages.
struct alignas(4096) flag_page {
  std::atomic<std::uint32_t> stopped = 0, cancelled = 0;
};

class stream final : public gpu_stream {
public:
  stream(cl_context context, owned<cl_command_queue> queue, bool live_flags)
      : queue_(std::move(queue)), live_flags_(live_flags),
        flags_(create("clCreateBuffer", clCreateBuffer, context,
                      CL_MEM_READ_WRITE | (live_flags ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR),
                      sizeof(flag_page), page_.get())) {}

  ~stream() override { clFinish(queue_.get()); }

  /// A blocking write waits for all earlier work, so small ones go through a copy.
  void upload(device_address to, const void* from, std::size_t bytes) override {
    const bool blocks = bytes > staging_.size() - staged_;
    if (!blocks) {
      from = std::memcpy(&staging_[staged_], from, bytes);
      staged_ += bytes;
    }
    enqueue("clEnqueueWriteBuffer", clEnqueueWriteBuffer, memory_of(to), blocks, to.offset, bytes, from);
    if (blocks) staged_ = 0;
  }

  void download(void* to, device_address from, std::size_t bytes) override {
    enqueue("clEnqueueReadBuffer", clEnqueueReadBuffer, memory_of(from), CL_FALSE, from.offset, bytes, to);
  }

  void copy(device_address to, device_address from, std::size_t bytes) override {
    enqueue("clEnqueueCopyBuffer", clEnqueueCopyBuffer, memory_of(from), memory_of(to), from.offset,
            to.offset, bytes);
  }

  /// Drivers store one pattern at a time, so it is as long as the range allows.
  void fill(device_address to, std::uint8_t value, std::size_t bytes) override {
    std::array<std::uint8_t, 16> pattern{};
    pattern.fill(value);
    const std::size_t length = std::size_t{1} << std::countr_zero(to.offset | bytes | pattern.size());
    enqueue("clEnqueueFillBuffer", clEnqueueFillBuffer, memory_of(to), pattern.data(), length, to.offset,
            bytes);
  }

  void launch(const gpu_launch& grid) override {
    const auto& code = static_cast<const module&>(grid.code);
    if (code.is_first_launch(grid.entry) && !while_compiling_) while_compiling_.emplace();
    has_launched_ = true;
    call_driver([&] { code.enqueue(queue_.get(), grid); });
  }

  device_address flags() override { return {flags_.get()}; }

  void set_cancelled(bool on) noexcept override {
    if (live_flags_) page_->cancelled = on;
  }

  bool finish() override {
    if (std::exchange(has_launched_, false) && !live_flags_)
      download(&page_->stopped, flags(), sizeof page_->stopped);
    call_driver([&] { check("clFinish", clFinish(queue_.get())); });
    staged_ = 0;
    while_compiling_.reset();
    const bool stopped = page_->stopped.exchange(0) != 0;
    if (stopped && !live_flags_) fill(flags(), 0, sizeof page_->stopped);
    return stopped;
  }

  void* native() override { return queue_.get(); }

private:
  /// Lets no download outlive an error.
  template <class Call>
  void call_driver(Call call) {
    const default_float_mode mode;
    try {
      call();
    } catch (...) {
      clFinish(queue_.get());
      while_compiling_.reset();
      throw;
    }
  }

  template <class Function, class... Arguments>
  void enqueue(const char* name, Function function, Arguments... arguments) {
    call_driver([&] { check(name, function(queue_.get(), arguments..., 0, nullptr, nullptr)); });
  }

  owned<cl_command_queue> queue_;
  bool live_flags_;
  std::unique_ptr<flag_page> page_ = std::make_unique<flag_page>();
  owned<cl_mem> flags_;
  bool has_launched_ = false;
  std::optional<kept_signal_handlers> while_compiling_;
  std::array<std::byte, 64 << 10> staging_;
  std::size_t staged_ = 0;
};

} // namespace

std::unique_ptr<gpu_stream> make_stream(cl_context context, owned<cl_command_queue> queue, bool live_flags) {
  return std::make_unique<stream>(context, std::move(queue), live_flags);
}

} // namespace ferry::detail::opencl
