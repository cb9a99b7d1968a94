// A GPU's memory and streams, as the runtime shares them out.
#pragma once

#include "common/gpu_driver.hpp"
#include "runtime/holders.hpp"

#include <ferry/error.hpp>

#include <mutex>
#include <shared_mutex>
#include <utility>

namespace ferry::detail {

class gpu_context;

struct device_full : device_error {
  using device_error::device_error;
};

/// Device memory, which goes back to its pool. No work that uses it may be running then.
class device_block {
public:
  device_block() = default;
  device_block(gpu_context& owner, void* buffer, std::size_t bytes)
      : owner_(&owner), buffer_(buffer), bytes_(bytes) {}
  device_block(device_block&& other) noexcept { *this = std::move(other); }
  device_block& operator=(device_block&& other) noexcept;
  ~device_block();

  explicit operator bool() const { return buffer_ != nullptr; }
  device_address address() const { return {buffer_}; }
  std::size_t bytes() const { return bytes_; }

private:
  gpu_context* owner_ = nullptr;
  void* buffer_ = nullptr;
  std::size_t bytes_ = 0;
};

/// A stream, and the memory that each launch on it needs.
struct channel {
  gpu_context& context;
  std::unique_ptr<gpu_stream> stream;
  device_block status{}, init{};
  bool status_is_clear = false;
  std::string init_bytes{}; ///< what `init` holds

  /// Counts and logs the bytes. Stretches of zeros are not sent, but filled in by the device.
  void upload(device_address to, const std::byte* from, std::size_t bytes);
  void download(std::byte* to, device_address from, std::size_t bytes);

  /// Under FERRY_TRACE those two wait, to be timed. This does not, and counts as a part of the kernel.
  void download_after_kernel(std::byte* to, device_address from, std::size_t bytes);
};

/// One thread's use of a channel. Its holder waits for the work that it starts.
class channel_lease {
public:
  explicit channel_lease(gpu_context& context);
  channel_lease(const channel_lease&) = delete;
  ~channel_lease();

  channel& operator*() const { return *held_; }
  channel* operator->() const { return held_.get(); }

  /// For when an error ends the work early: waits for what was started, so that its memory can go.
  void abandon() const noexcept;

private:
  std::unique_ptr<channel> held_;
  int exceptions_ = std::uncaught_exceptions();
};

class gpu_context {
public:
  gpu_context(gpu_device& device, std::string name, holder_set bit);

  /// Frees pooled memory, and then evicts idle arrays, until there is room. Empty if there is none.
  device_block try_allocate(std::size_t bytes);
  device_block allocate(std::size_t bytes);
  [[noreturn]] void throw_full(std::size_t bytes) const;

  /// False in a forked child, which has none of the driver's threads.
  bool usable() const;

  gpu_device& driver;
  const std::string id;
  const holder_set holder;

  /// Each launch shares it. One that finds the memory full takes it alone, and tries again.
  std::shared_mutex launches;

private:
  friend class device_block;
  friend class channel_lease;

  void recycle(void* buffer, std::size_t bytes) noexcept;
  void release(void* buffer, std::size_t bytes) noexcept;
  bool empty_pool();
  void require_usable() const;

  const unsigned generation_;
  std::mutex mutex_;
  std::multimap<std::size_t, void*> pool_;
  std::size_t pooled_bytes_ = 0;
  std::vector<std::unique_ptr<channel>> idle_channels_;
};

} // namespace ferry::detail
