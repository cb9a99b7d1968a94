// Runs a grid on the calling thread.
#pragma once

#include "address_space.hpp"
#include "kernel.hpp"

namespace stand_in {

struct grid {
  const kernel* code;
  std::vector<std::uint64_t> parameters;
  unsigned groups, group_size, lanes;
  int context;
};

/// Threads and groups run in a scrambled order. Those that poll memory take turns, and however many of them
/// are endless, every group before the first endless one runs. Throws `failure` at the first fault.
void run(const grid& work);

/// What kernels call.
namespace hook {
std::uint32_t thread();
std::uint32_t group();

/// Each gives the place of the bytes, after checking the access.
std::byte* global(address at, std::uint64_t size, std::uint64_t alignment);
std::byte* shared(address at, std::uint64_t size, std::uint64_t alignment);

/// Comes before each access that may be waiting for another thread.
void poll();

/// `site` tells one call in the code from another.
void barrier(std::uint32_t site);
std::uint32_t shuffle_down(std::uint32_t site, std::uint32_t mask, std::uint32_t value,
                           std::uint32_t distance, std::uint32_t clamp);
std::uint32_t shuffle(std::uint32_t site, std::uint32_t mask, std::uint32_t value, std::uint32_t lane,
                      std::uint32_t clamp);
std::uint64_t ballot(std::uint32_t site, std::uint32_t vote);
std::uint32_t permute(std::uint32_t site, std::uint32_t lane_times_4, std::uint32_t value);
} // namespace hook

} // namespace stand_in
