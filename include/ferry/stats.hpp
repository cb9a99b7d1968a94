#pragma once

#include <ferry/detail/export.hpp>

#include <cstdint>

namespace ferry {

/// Running totals since the process started.
struct statistics {
  std::uint64_t launches = 0;        ///< kernels run; a reduction counts once
  std::uint64_t compilations = 0;    ///< variants compiled
  std::uint64_t cache_hits = 0;      ///< launches that found all their code compiled, in memory or on disk
  std::uint64_t bytes_to_device = 0; ///< the CPU works in place, and adds nothing here
  std::uint64_t bytes_to_host = 0;
  std::uint64_t items_resumed = 0;  ///< items that met an exit and were finished by scalar host code
  std::uint64_t host_fallbacks = 0; ///< launches that moved from another device to the CPU
  std::uint64_t vectorized = 0;     ///< those generic `compilations` whose items run on vector lanes
  std::uint64_t specializations =
      0; ///< those `compilations` that put a hot kernel's steady values in its code
};

FERRY_API statistics stats();

} // namespace ferry
