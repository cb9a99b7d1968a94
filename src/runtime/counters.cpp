#include "runtime/counters.hpp"

#include <ferry/stats.hpp>

namespace ferry {

constinit detail::counters detail::totals;

statistics stats() {
  using detail::totals;
  const std::uint64_t hits = totals.cached_launches;
  return {.launches = hits + totals.compiling_launches,
          .compilations = totals.compilations,
          .cache_hits = hits,
          .bytes_to_device = totals.bytes_to_device,
          .bytes_to_host = totals.bytes_to_host,
          .items_resumed = totals.items_resumed,
          .host_fallbacks = totals.host_fallbacks,
          .vectorized = totals.vectorized,
          .specializations = totals.specializations};
}

} // namespace ferry
