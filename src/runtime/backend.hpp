// What every kind of device offers a launch.
#pragma once

#include "common/compiler_interface.hpp"

#include <ferry/detail/group_calls.hpp>

#include <ferry/detail/launch.hpp>

#include <memory>

namespace ferry::detail {

class gpu_context;
class launch_signal;
struct stage_use;
struct variant;

struct device_info {
  std::string id;
  std::string name;
  device_kind kind;
  std::size_t memory;
  std::size_t max_allocation;
  index_t cache_bytes; ///< launches that touch more than this bypass the cache
  int compute_units;
  int vector_bits;
  instruction_set target = instruction_set::native;
  const gpu_spec* gpu = nullptr;
  int max_group = max_group_size;
  std::size_t max_shared_bytes = cpu_shared_bytes;
  int lanes = emulated_lanes;

  // Of the CPU:
  std::vector<instruction_set> instruction_sets{}; ///< that kernels may use, widest first
  std::string identity{};                          ///< differs where native code may
};

/// A variant's code, loaded on a device.
class program {
public:
  virtual ~program() = default;
};

/// A launch on its way.
struct command {
  const kernel& work;
  std::array<index_t, 3> extents; ///< z, y, x, as compiled code sees them
  index_t count;
  const options& chosen;
  launch_signal& signal; ///< stops the launch, and takes its failures
  launch_facts facts;
  const variant* map = nullptr;
  const variant* combine = nullptr;
  bool compiled = false; ///< some variant was, for this launch

  /// A group's items are numbered one after another. `extents` is the product of these two.
  std::array<index_t, 3> groups{1, 1, 1}, group_size{1, 1, 1};
  index_t items_of_group() const { return group_size[0] * group_size[1] * group_size[2]; }

  /// Of the array that takes the items' values. A size that no array has cannot be one, so the product fits.
  index_t result_bytes() const {
    return work.combine.code ? 0 : count * static_cast<index_t>(work.result_size);
  }
};

class backend {
public:
  virtual const device_info& info() = 0;

  /// Null for the CPU, whose memory is the host's.
  virtual gpu_context* context() { return nullptr; }

  /// Tests the guards that only this kind of device has.
  virtual bool fits(const variant&, const stage_use&) const { return true; }

  virtual std::unique_ptr<program> load(const variant& compiled) = 0;

  /// Chooses variants, runs the launch and waits for it. Returns false, with all memory as good as it was, if
  /// the CPU must run it instead.
  virtual bool run(command& ready) = 0;

protected:
  ~backend() = default;
};

/// The CPU, which is always there.
backend& host_backend();

} // namespace ferry::detail
