// The rows of the table. A contestant runs those that it has registered, and is shown as missing in the rest.
#pragma once

#include <string_view>

namespace bench {

enum class method {
  warm,    ///< repeats of a kernel, with the caches that earlier runs have filled
  cold,    ///< its first launch, with empty caches
  command, ///< a whole command, whose exit status is its check
};

/// Rows that are printed and summarized together.
struct group {
  std::string_view name;
  std::string_view unit;
  double units_per_second; ///< or per byte
  method how = method::warm;
};

inline constexpr group standard{"standard", "ms", 1e3};
inline constexpr group in_groups{"groups", "ms", 1e3};
inline constexpr group launches{"launches", "µs", 1e6};
inline constexpr group fresh{"untuned", "ms", 1e3};
inline constexpr group cold_start{"start", "ms", 1e3, method::cold};
inline constexpr group command_time{"start", "ms", 1e3, method::command};
inline constexpr group command_memory{"start", "MB", 1e-6, method::command};

struct row {
  const group* section;
  std::string_view name;
  std::string_view size, large_size;
  /// How far an element may be from the serial loop's, as a share of that value or of 1 if that is more.
  double tolerance = 0;
  /// The share of elements that may be further off, where rounding decides a branch.
  double outliers = 0;
};

inline constexpr row rows[] = {
    {&standard, "triad", "2^25", "2^30"},
    {&standard, "dot", "2^25", "2^30"},
    {&standard, "mandelbrot", "2048², 256 iterations", "16384², 256 iterations", 0, 0.005},
    {&standard, "black_scholes", "2^22", "2^28", 1e-4},
    {&standard, "nbody", "8192", "2^18", 1e-4},
    {&standard, "life", "4096² bytes, wrapping", "32768² bytes, wrapping"},
    {&standard, "heat", "4096², 20 steps", "16384², 20 steps", 1e-5},
    {&standard, "matmul", "1024, naive", "4096, naive"},
    {&standard, "kmeans", "2^20 × 8 × 32", "2^26 × 8 × 32"},
    {&in_groups, "group_matmul", "1024, in 16 × 16 groups", "4096, in 16 × 16 groups"},
    {&in_groups, "tree_sum", "2^24, in groups of 256", "2^29, in groups of 256"},
    {&in_groups, "group_scan", "2^24, in groups of 256", "2^29, in groups of 256"},
    {&in_groups, "histogram", "2^24 bytes, 256 shared bins", "2^28 bytes, 256 shared bins"},
    {&launches, "launch_tiny", "64 items", "64 items"},
    {&launches, "launch_medium", "2^16 items", "2^16 items"},
    {&fresh, "lattice", "D2Q9, 700 × 1000", "", 1e-5},
    {&fresh, "checksums", "10^5 records of 100 to 200 bytes", ""},
    {&fresh, "polygon", "200000 points, 100 corners", "", 0, 1e-4},
    {&fresh, "kepler", "300000 orbits", "", 1e-10},
    {&fresh, "blocks", "8 × 8 cosine transform, 1600 × 2400", "", 1e-3},
    {&command_time, "program", "whole, warm cache", ""},
    {&command_memory, "memory", "that program's peak", ""},
    {&cold_start, "first_launch", "cold cache", ""},
    {&command_time, "compile", "one kernel, -O2", ""},
};

} // namespace bench
