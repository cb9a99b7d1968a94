#include "backends/cpu/contest.hpp"

#include "runtime/process.hpp"
#include "runtime/settings.hpp"
#include "runtime/stored_variants.hpp"

#include <algorithm>
#include <utility>

namespace ferry::detail::cpu {
namespace {

constexpr int heats = 15, deciding_lead = 6;

} // namespace

void contest::prepare(const command& launch) {
  const clock::rep spent = spent_.load(std::memory_order_relaxed);
  if (spent < next_round_.load(std::memory_order_relaxed) || current_settings().strict == strictness::all)
    return;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || !(rival() || get_rival(launch))) return;
  // Each later round comes at four times the running time of the one before.
  next_round_ = std::max(4 * spent, launch.map->compiled.compile_time.count());
  lead_ = 0;
  heats_left_ = heats;
}

bool contest::get_rival(const command& launch) {
  const variant& own = *launch.map;
  const stage_use use{launch, launch.work.map, launch.extents, own.facts, launch.result_bytes()};
  if (next_round_ == 0) {
    next_round_ = own.compiled.compile_time.count();
    if (own.from == variant::source::cache) owned_ = find_stored(*own.device, use, stored_kind::rival).found;
    if (const std::lock_guard lock(process_mutex()); owned_) owned_->load();
  } else if (!pending_) {
    pending_ = pending_variant::start(own, use, {}, true);
  } else if (pending_->is_done()) {
    owned_ = std::exchange(pending_, nullptr)->take();
    if (!owned_) next_round_ = std::numeric_limits<clock::rep>::max();
  }
  rival_ = owned_.get();
  return owned_ != nullptr;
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
