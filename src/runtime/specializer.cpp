#include "runtime/specializer.hpp"

#include "runtime/counters.hpp"
#include "runtime/process.hpp"
#include "runtime/settings.hpp"
#include "runtime/stored_variants.hpp"
#include "runtime/variants.hpp"

#include <algorithm>

namespace ferry::detail {
namespace {

using namespace std::chrono_literals;
using gain = parameter_field::gain;

constexpr int max_tries = 4;
constexpr std::uint64_t small_value = 64;

/// A GPU's driver compiles again, on the launching thread.
constexpr int gpu_patience = 10;

/// Of launches this brief, one in a prime number is looked at.
constexpr auto brief = 20us;
constexpr int brief_period = 61;

constexpr int max_pairs = 12, max_misses = 16, winning_lead = 2, losing_lead = 4;

bool is_worth_knowing(const parameter_field& parameter, std::uint64_t bits) {
  const std::uint64_t mask = ~std::uint64_t(0) >> (64 - 8 * parameter.place.size);
  return parameter.known == gain::always || bits <= small_value || (-bits & mask) <= small_value;
}

} // namespace

std::unique_ptr<specializer> specializer::for_variant(const variant& generic) {
  const settings& chosen = current_settings();
  if (generic.from == variant::source::program || !generic.compiled.specialized.empty() ||
      !chosen.allows(feature::specialize) || !chosen.allows(feature::optimize))
    return nullptr;
  auto made = std::make_unique<specializer>(generic);
  return made->values_.empty() ? nullptr : std::move(made);
}

specializer::specializer(const variant& generic)
    : generic_(generic),
      patience_(generic.compiled.compile_time * (generic.device->info().gpu ? gpu_patience : 1)) {
  for (const parameter_field& parameter : generic.compiled.parameters)
    if (parameter.known != gain::none) values_.push_back({parameter});
}

const variant& specializer::choose(const stage_use& use, bool& compiled) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || tries_ == max_tries) return generic_;
  if (!pending_ && !trial_.challenger) {
    const bool at_once = current_settings().specializes_at_once;
    observe(use);
    if (at_once || (observed_ > 1 && spent_ >= patience_)) begin(use);
    if (at_once && pending_) {
      pending_->wait();
      compiled = true;
    }
  }
  if (pending_ && pending_->is_done()) collect(use);
  if (!trial_.challenger) return generic_;
  const bool fits = trial_.challenger->fits(use);
  if (trial_.key.empty() || (!fits && ++trial_.misses == max_misses)) {
    const variant& accepted = accept();
    return fits ? accepted : generic_;
  }
  // In the order A B B A, in case odd and even launches differ.
  return fits && (trial_.launches + 1) / 2 % 2 ? *trial_.challenger : generic_;
}

void specializer::observe(const stage_use& use) {
  for (watched& value : values_) {
    const std::uint64_t bits = read_field(value.parameter.place, generic_.code->captures, use.bound.closure,
                                          generic_.compiled.symbols.data());
    value.steady = observed_ == 0 || (value.steady && bits == value.bits);
    value.bits = bits;
  }
  observed_ = std::min(observed_ + 1, 2);
}

void specializer::begin(const stage_use& use) {
  std::vector<field> steady;
  for (const watched& value : values_)
    if (value.steady && is_worth_knowing(value.parameter, value.bits))
      steady.push_back(value.parameter.place);
  if (steady.empty()) {
    // A value may settle later.
    spent_ = {};
    observed_ = 0;
    return;
  }
  stored_search stored = find_stored(*generic_.device, use, stored_kind::specialized);
  if (stored.found) {
    const std::lock_guard lock(process_mutex());
    stored.found->load();
    trial_ = {std::move(stored.found), use.bound.code, {}};
  } else if (stored.rejected) {
    start_over();
  } else {
    pending_ = pending_variant::start(generic_, use, steady, false);
  }
}

/// A trial that has no key ends at once.
void specializer::collect(const stage_use& use) {
  const std::unique_ptr<pending_variant> done = std::move(pending_);
  trial_ = {done->take(), use.bound.code, current_settings().specializes_at_once ? "" : done->key};
  if (!trial_.challenger) {
    tries_ = max_tries;
    return;
  }
  ++totals.compilations;
  ++totals.specializations;
}

void specializer::record(const variant& ran, index_t items, clock::duration time) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  if (!trial_.challenger) {
    const int period = time < brief && !current_settings().specializes_at_once ? brief_period : 1;
    if (&ran == &generic_) spent_ += time * period;
    skips_ = tries_ == max_tries ? never : period - 1;
    return;
  }
  trial_.per_item[&ran != &generic_] = static_cast<double>(time.count()) / static_cast<double>(items);
  const auto [generic, challenger] = trial_.per_item;
  if (generic == 0 || challenger == 0) {
    trial_.launches |= 1;
    return;
  }
  trial_.per_item[0] = trial_.per_item[1] = 0;
  // The first pair pays for cold code.
  if (const int pairs = ++trial_.launches / 2; pairs > 1) {
    trial_.defeats += challenger > 1.03 * generic ? 1 : -1;
    if (trial_.defeats >= losing_lead)
      reject();
    else if (trial_.defeats <= -winning_lead || pairs == max_pairs)
      accept();
  }
}

const variant& specializer::accept() {
  start_over();
  return add_variant(*trial_.owner, std::move(trial_.challenger));
}

void specializer::reject() {
  if (current_settings().logs(topic::compile))
    log_line(generic_.name + ": the specialized variant proved slower, and is dropped");
  store_variant(trial_.key, trial_.challenger->compiled, true);
  rejected_.push_back(std::move(trial_.challenger));
  start_over();
}

void specializer::start_over() {
  ++tries_;
  patience_ *= 2;
  spent_ = {};
  observed_ = 0;
}

} // namespace ferry::detail
