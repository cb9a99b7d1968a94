#pragma once

#include "backends/gpu/binding.hpp"

namespace ferry::detail::gpu {

/// Why a launch did not run to its end.
struct stop {
  enum class cause { cancel, item, combine };
  cause by;
  index_t item = 0;
  std::int32_t resume_number = 0;
};

/// Cuts a launch into grids, runs them in order, and waits.
class grid_runner {
public:
  grid_runner(const gpu_program& program, const command& launch, binding& memory, channel& line);

  /// After a stop by an item, `frame` has that item's frame.
  std::optional<stop> run(std::byte* frame);

private:
  bool map_all();
  bool run_groups();
  bool reduce(index_t first, index_t count, device_address to, bool is_last);
  void reduce_level(gpu_entry_number entry, index_t count, device_address to, bool is_last);
  void begin_piece(index_t first);
  bool wait();
  void start(gpu_entry_number entry, index_t groups);
  device_address scratch(std::size_t bytes);
  void prepare_status();
  void send_init();
  stop read_status(std::byte* frame);

  const gpu_program& program_;
  const gpu_code& code_;
  const command& launch_;
  binding& memory_;
  channel& line_;
  index_t piece_;
  bool flagged_ = false;
  std::vector<device_block> scratch_; ///< of the work that may be running
};

} // namespace ferry::detail::gpu
