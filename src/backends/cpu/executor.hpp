#pragma once

#include "backends/cpu/program.hpp"
#include "backends/cpu/scratch.hpp"

namespace ferry::detail::cpu {

/// Runs one stage on one thread, and finishes the items that suspend.
class executor {
public:
  executor(const command& launch, const variant& code, const bound_stage& stage);
  executor(const executor&) = delete;
  ~executor();

  /// Runs the launch's items from `first` up to `last`; the result of `first` goes to `out`.
  /// Returns false if the launch is stopping and some of them did not finish.
  bool map(index_t first, index_t last, std::byte* out);

  /// `map` for a variant with `folded_levels`. What does not fill a step is left in `items`, and what the
  /// steps that do not fill a second fold give is left in `steps`.
  bool map_and_fold(index_t first, index_t last, std::byte* out, std::byte* items, std::byte* steps);

  /// Combines `pairs` pairs of values. A failure counts as that of `item`.
  bool combine(const std::byte* in, std::byte* out, index_t pairs, index_t item);

  // For groups, whose items keep their frames from stretch to stretch:

  std::int32_t run_stretch(std::int32_t point) {
    return static_cast<std::int32_t>(program_.run(&worker, point, 0));
  }

  /// Runs a suspended item to its end, or to where it waits. Returns false if it has failed or must stop.
  bool finish_item(index_t slot);

  /// Lets those of the first `slots` items that wait in host code release what they hold, and ends all of
  /// them.
  void unwind_waiting(index_t slots);

  std::int32_t& any_suspended() const { return *reinterpret_cast<std::int32_t*>(worker.frames); }
  std::int32_t& resume_number(index_t slot) const {
    return reinterpret_cast<std::int32_t*>(worker.frames + frame_header)[slot];
  }

  cpu_worker worker;

private:
  bool run(index_t first, index_t last);
  bool run_whole_items(index_t first, index_t last);
  bool finish_suspended();
  bool report_exit(std::int32_t resume_number, index_t item);

  const command& launch_;
  const variant& variant_;
  const compile_result& compiled_;
  const cpu_program& program_;
  const bound_stage& stage_;
  bool combining_ = false;
  std::uint64_t resumed_ = 0;
  std::chrono::nanoseconds resuming_{}; ///< measured only for a trace
  scratch<12 << 10> frames_;
};

} // namespace ferry::detail::cpu
