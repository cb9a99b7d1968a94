#pragma once

#include <atomic>
#include <cstdint>

namespace ferry::detail {

/// What `ferry::stats` reports.
struct counters {
  std::atomic<std::uint64_t> cached_launches;
  std::atomic<std::uint64_t> compiling_launches;
  std::atomic<std::uint64_t> compilations;
  std::atomic<std::uint64_t> vectorized;
  std::atomic<std::uint64_t> specializations;
  std::atomic<std::uint64_t> bytes_to_device;
  std::atomic<std::uint64_t> bytes_to_host;
  std::atomic<std::uint64_t> host_fallbacks;
  alignas(64) std::atomic<std::uint64_t> items_resumed;
};

extern counters totals;

} // namespace ferry::detail
