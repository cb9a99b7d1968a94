// Who runs which rows, and what is reported of their times.
#pragma once

#include "rows.hpp"

#include <string>
#include <vector>

namespace bench {

enum class role { ferry, unchecked, with_timeout, openmp, other_peer, intel, pocl, cub, copy, driver };

struct contestant {
  std::string title;
  role part;
  std::string program; ///< the name of a file beside `compare`
  std::vector<std::string> arguments{};
  std::vector<std::string> environment{}; ///< each is `NAME=value`
  std::string needs{};                    ///< a path without which it is missing
};

/// What a column must show. A bound of 0 is none.
struct target {
  double each = 0;
  double geometric_mean = 0;
  std::string_view only_row{};
  bool at_most = false; ///< the bounds are upper ones
  std::size_t rows_without_peer = 0;
};

/// The least time among the `above` roles, over that of `below`.
struct ratio {
  std::string title;
  std::vector<role> above;
  role below = role::ferry;
  target goal{};
  bool is_difference = false; ///< less that of `below`, in the table's unit
};

/// One table. Its rows have the same unit.
struct contest {
  std::string title;
  std::vector<const row*> rows;
  std::vector<contestant> contestants; ///< Ferry first
  std::vector<ratio> ratios;
};

/// `device` is "cpu", "cuda" or "opencl".
std::vector<contest> contests_on(const std::string& device, bool unchecked);

} // namespace bench
