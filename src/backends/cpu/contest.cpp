#include "backends/cpu/contest.hpp"

#include "runtime/settings.hpp"

#include <algorithm>

namespace ferry::detail::cpu {
namespace {

constexpr int heats = 15, deciding_lead = 6;

} // namespace

void contest::prepare(const command& launch) {
  clock::rep due = next_round_.load(std::memory_order_relaxed);
  const clock::rep spent = spent_.load(std::memory_order_relaxed);
  // Each later round comes at four times the running time of the one before.
  if (spent < std::max(due, launch.map->compiled.compile_time.count()) ||
      current_settings().strict == strictness::all || !next_round_.compare_exchange_strong(due, 4 * spent))
    return;
  if (!rival()) rival_ = &make_scalar_rival(launch);
  lead_ = 0;
  heats_left_ = heats;
}

void contest::record_heat(clock::duration vector, clock::duration scalar) {
  // A clear defeat counts double, so that the slow side soon stops running.
  const int vote = scalar < vector * 0.95 ? 1 : scalar > vector * 2 ? -2 : -1, lead = lead_ += vote;
  if (--heats_left_ > 0 && std::abs(lead) < deciding_lead) return;
  heats_left_ = 0;
  if (rival_leads_.exchange(lead > 0) != (lead > 0) && current_settings().logs(topic::compile))
    log_line(rival()->name +
             (lead > 0 ? ": scalar code proved faster, and takes over" : ": vector code takes over again"));
}

} // namespace ferry::detail::cpu
