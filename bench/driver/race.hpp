// Runs the contestants beside this program.
#pragma once

#include "driver/cache.hpp"
#include "driver/table.hpp"
#include "harness/contestant.hpp"

#include <chrono>
#include <optional>

namespace bench {

struct race_rules {
  scale size;
  int rounds;
  /// No round but the first starts if it is likely to end after this.
  std::chrono::steady_clock::time_point deadline;
  temporary_cache warm_cache{};
};

/// Runs the contestants on a row in turn, and checks their first results. Failures are told on stderr.
line race(const row& subject, const std::vector<contestant>& contestants, const race_rules& rules);

/// The device that a contestant of `--device` uses, unless it is missing or finds none.
std::optional<device_summary> device_of(const contestant& who);

} // namespace bench
