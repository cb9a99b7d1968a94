#pragma once

#include "driver/contests.hpp"
#include "harness/scale.hpp"

namespace bench {

/// One contestant's timings of one row. There are none if it failed or is missing.
struct cell {
  role part;
  std::vector<double> seconds{};
  bool failed = false;
};

struct line {
  const row* subject;
  std::vector<cell> cells{}; ///< one for each contestant
  int rounds = 0;
};

/// Prints in Markdown the times, a summary of their ratios, and whether each target is met.
void print_tables(const contest& plan, const std::vector<line>& lines, scale size);

} // namespace bench
