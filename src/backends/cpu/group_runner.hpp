#pragma once

#include "backends/cpu/executor.hpp"

namespace ferry::detail::cpu {

/// Runs groups on one thread, a stretch between two meeting points at a time. Compiled code runs each stretch
/// for all the items that wait at its start. An item that has exited stays in host code, and is resumed by
/// itself.
class group_runner {
public:
  explicit group_runner(const command& launch);

  /// Runs the groups from `first` up to `last`. Returns false if the launch is stopping.
  bool run(index_t first, index_t last);

private:
  bool run_group();
  bool run_apart(std::int32_t ran, std::int32_t next);
  void note_arrivals(std::int32_t ran, std::int32_t next);
  bool resume_items(std::int32_t point);
  bool finish_spins();
  std::optional<std::int32_t> choose_point();
  std::int32_t point_of(index_t slot) const;
  bool is_stopping() const;

  const command& launch_;
  const compile_result& compiled_;
  const index_t size_;
  executor items_;
  scratch<16 << 10> shared_;
  std::int32_t *resume_numbers_, *waiting_;
};

} // namespace ferry::detail::cpu
