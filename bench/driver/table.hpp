#pragma once

#include "rows.hpp"

#include <string>
#include <vector>

namespace bench {

enum class role { ferry, unchecked, openmp, other_peer };

/// One contestant's timings of one row. There are none if it failed or is missing.
struct cell {
  std::string contestant;
  role part;
  std::vector<double> seconds{};
  bool failed = false;
};

struct line {
  const row* subject;
  std::vector<cell> cells{};
};

/// Prints in Markdown a table and a summary for each group. All lines have the same contestants.
void print_tables(const std::vector<line>& lines, bool small);

} // namespace bench
