// What a GPU back end offers the runtime: a thin layer over its driver, in a shared library of its own.
// Any thread may call anything here, but only one at a time uses a stream. A driver's failure is thrown as a
// `device_error` that names the call and the driver's error.
#pragma once

#include "common/gpu_spec.hpp"

#include <ferry/detail/export.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace ferry::detail {

/// A place in device memory. `buffer` is a device pointer or a `cl_mem`, and is null for no memory.
struct device_address {
  void* buffer = nullptr;
  std::size_t offset = 0;

  device_address operator+(std::size_t bytes) const { return {buffer, offset + bytes}; }
};

/// Loaded code. It is never unloaded.
class gpu_module {
public:
  virtual ~gpu_module() = default;
};

/// A one-dimensional grid. The entry's parameters are a pointer for each buffer, and then the words.
struct gpu_launch {
  const gpu_module& code;
  std::size_t entry; ///< its position in the names given to `load`
  std::uint32_t groups, group_size;
  std::span<const device_address> buffers;
  std::span<const std::uint64_t> words;
};

/// Runs work in order. No size given to it is 0.
class gpu_stream {
public:
  virtual ~gpu_stream() = default;

  /// `from` may change as soon as this returns.
  virtual void upload(device_address to, const void* from, std::size_t bytes) = 0;

  /// `to` is filled by the time that `finish` returns, and is never written after any call has thrown.
  virtual void download(void* to, device_address from, std::size_t bytes) = 0;

  /// Within the device, between ranges that do not overlap.
  virtual void copy(device_address to, device_address from, std::size_t bytes) = 0;
  virtual void fill(device_address to, std::uint8_t value, std::size_t bytes) = 0;
  virtual void launch(const gpu_launch& grid) = 0;

  /// Two `uint32_t` that start as 0. A kernel sets the first when an item stops, and polls the second.
  virtual device_address flags() = 0;

  /// Writes the second flag. Any thread may call it, even while another is in `finish`. Does nothing unless
  /// the device has `live_flags`.
  virtual void set_cancelled(bool on) noexcept = 0;

  /// Waits for all work. Returns whether the first flag was set, and clears it.
  virtual bool finish() = 0;

  /// The `CUstream`, `hipStream_t` or `cl_command_queue`.
  virtual void* native() = 0;
};

struct gpu_description {
  std::string name;
  gpu_spec spec;
  std::size_t memory = 0, max_allocation = 0;
  int compute_units = 0;
  int lanes = 1;           ///< of a warp; 1 where the driver has no such thing
  bool live_flags = false; ///< a running kernel sees `set_cancelled`
  std::string shortcoming; ///< if not empty, why it cannot give IEEE results
};

/// Describing a device makes no context; the first call that needs one does. Devices are never destroyed.
class gpu_device {
public:
  virtual const gpu_description& describe() = 0;

  /// Plain device memory, aligned to 128 bytes. Null if there is not enough.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* buffer) noexcept = 0;

  /// Throws `usage_error` unless a user's `buffer` is memory of this device with room for `bytes`.
  virtual void check_foreign(void* buffer, std::size_t bytes) = 0;

  /// The error for code that the driver rejects has the driver's log.
  virtual std::unique_ptr<gpu_module> load(std::string_view image, std::span<const std::string> entries) = 0;
  /// The module's `tables_symbol`, or null where any memory can serve as constant memory.
  virtual device_address tables_of(const gpu_module&) { return {}; }

  /// How many groups of the first entry a compute unit holds at once. 0 if the driver cannot tell.
  virtual int resident_groups(const gpu_module&, int /*group_size*/) { return 0; }

  virtual std::unique_ptr<gpu_stream> make_stream() = 0;

protected:
  ~gpu_device() = default;
};

struct discovery_request {
  bool thorough;    ///< false looks only for GPUs, and loads no driver that is known to serve CPUs
  bool allow_spirv; ///< the same in every call
};

struct discovery {
  std::vector<gpu_device*> devices; ///< GPUs first. A later call gives the same ones first, in the same order
  std::vector<std::string> remarks; ///< why there is none, or why one was left out
};

/// Each back end's library exports this. Calls do not overlap. A missing or broken driver is a remark.
extern "C" FERRY_API void ferry_discover(const discovery_request& request, discovery& found) noexcept;

} // namespace ferry::detail
