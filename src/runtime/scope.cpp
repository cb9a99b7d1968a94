#include "runtime/scope.hpp"

#include <ferry/error.hpp>

#include <cmath>
#include <utility>

namespace ferry {

const options*& detail::scope_options() {
  static thread_local const options* innermost = nullptr;
  return innermost;
}

options detail::with_scope(const options& chosen) {
  if (std::isnan(chosen.timeout.count())) throw usage_error("options: the timeout is not a number");
  options merged = chosen;
  if (const options* outer = scope_options()) {
    if (!merged.device) merged.device = outer->device;
    if (merged.timeout == options::duration::max()) merged.timeout = outer->timeout;
    if (!merged.stop.stop_possible()) merged.stop = outer->stop;
    if (!merged.checked.given) merged.checked = outer->checked;
    if (!merged.fast_math.given) merged.fast_math = outer->fast_math;
  }
  return merged;
}

scoped_options::scoped_options(const options& chosen)
    : merged_(detail::with_scope(chosen)), outer_(std::exchange(detail::scope_options(), &merged_)) {}

scoped_options::~scoped_options() { detail::scope_options() = outer_; }

} // namespace ferry
