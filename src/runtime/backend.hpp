// What every back end offers the runtime.
#pragma once

#include "common/compiler_interface.hpp"

#include <ferry/detail/launch.hpp>

#include <memory>

namespace ferry::detail {

class launch_signal;
struct variant;

struct device_info {
  std::string id;
  std::string name;
  device_kind kind;
  std::size_t memory;
  index_t cache_bytes; ///< launches that touch more than this bypass the cache
  int compute_units;
  int vector_bits;
  instruction_set target;
};

/// A variant's code, loaded on a device.
class program {
public:
  virtual ~program() = default;
};

/// A kernel that is ready to run.
struct command {
  const kernel& work;
  std::array<index_t, 3> extents; ///< z, y, x, as compiled code sees them
  index_t count;
  const options& chosen;
  launch_signal& signal; ///< stops the launch, and takes its failures
  const variant* map = nullptr;
  const variant* combine = nullptr;
};

/// A point in a queue. The empty one has been reached already.
struct event {
  void* handle = nullptr;
};

/// Runs work in the order in which one thread gives it. Its arguments must live until its event is reached.
class queue {
public:
  virtual event launch(const command& ready) = 0;
  virtual event copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void wait(event reached) = 0;

protected:
  ~queue() = default;
};

struct memory_block {
  void* data = nullptr;
  void* base = nullptr; ///< this and `bytes` are for `release`
  std::size_t bytes = 0;
};

class backend {
public:
  virtual const device_info& info() = 0;

  /// `data` is null when there is no memory.
  virtual memory_block allocate(std::size_t bytes, std::size_t alignment, bool zeroed) = 0;
  virtual void release(const memory_block& block) noexcept = 0;

  virtual std::unique_ptr<program> load(const variant& compiled) = 0;
  virtual queue& default_queue() = 0;

protected:
  ~backend() = default;
};

/// The CPU, which is always there, and whose memory is the host's.
backend& host_backend();

} // namespace ferry::detail
