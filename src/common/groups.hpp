// What the compiler and the runtime tell each other of a kernel that runs in groups.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ferry::detail {

/// No device takes larger groups.
inline constexpr int max_group_size = 1024;

inline constexpr std::size_t cpu_shared_bytes = 1 << 20;

/// What a GPU's kernel needs of shared memory beside the user's.
inline constexpr std::size_t reserved_shared_bytes = 1024;

/// A place where items wait for each other. Points are numbered from 1.
struct meeting_point {
  /// At a `turn`, an item in a spin loop only lets the others run.
  enum class kind { barrier, lane_barrier, shuffle, ballot, turn };
  std::string where;
  kind is;

  bool of_lanes() const { return is != kind::barrier; }
};

struct group_code {
  std::vector<meeting_point> points;
  std::size_t shared_bytes = 0;
};

} // namespace ferry::detail
