#include "backends/cpu/mapper.hpp"

#include <algorithm>

namespace ferry::detail::cpu {
namespace {

constexpr double cycles_per_heat = 20000;
constexpr index_t heats_per_launch = 128; ///< the loser may be ten times slower, so heats stay this small

} // namespace

mapper::mapper(const command& launch)
    : own(launch, *launch.map, launch.work.map), launch_(launch),
      contest_(program_of(*launch.map).speed_contest) {
  // The rival may have assumed more of the launch that it was made for.
  if (contest_.rival() && (contest_.open() || contest_.rival_leads()) &&
      contest_.rival()->fits(
          {launch, launch.work.map, launch.extents, launch.map->facts, launch.result_bytes()}))
    rival_.emplace(launch, *contest_.rival(), launch.work.map);
}

bool mapper::map(index_t first, index_t last, std::byte* out) {
  if (!rival_) return own.map(first, last, out);
  const compile_result& code = launch_.map->compiled;
  const auto wanted = static_cast<index_t>(cycles_per_heat / code.cycles);
  const index_t piece = std::min({wanted + code.step, launch_.count / heats_per_launch, (last - first) / 2}) /
                        code.step * code.step;
  const auto run = [&](executor& runner, index_t count) {
    const bool going = runner.map(first, first + count, out);
    first += count;
    out += static_cast<std::size_t>(count) * launch_.work.result_size;
    return going;
  };
  while (piece > 0 && contest_.open() && last - first >= 2 * piece) {
    const auto start = contest::clock::now();
    if (!run(own, piece)) return false;
    const auto middle = contest::clock::now();
    if (!run(*rival_, piece)) return false;
    contest_.record_heat(middle - start, contest::clock::now() - middle);
    // Items may differ from one end of a launch to the other.
    const index_t gap = std::min(last - first, launch_.count / 32 / code.step * code.step);
    if (!run(contest_.rival_leads() ? *rival_ : own, gap)) return false;
  }
  return run(contest_.rival_leads() ? *rival_ : own, last - first);
}

} // namespace ferry::detail::cpu
