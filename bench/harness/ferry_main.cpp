#include "harness/contestant.hpp"

#include <ferry/device.hpp>
#include <ferry/options.hpp>
#include <ferry/stats.hpp>

#include <cstdio>
#include <optional>

namespace {

bench::device_summary describe() {
  const ferry::device device = ferry::default_device();
  return {device.name(), device.kind() == ferry::device_kind::cuda ? device.memory() : 0};
}

} // namespace

int main(int argc, char** argv) {
  std::optional<ferry::scoped_options> unchecked, timed;
  const auto drop_checks = [&] { unchecked.emplace(ferry::options{.checked = false}); };
  const auto set_timeout = [&] { timed.emplace(ferry::options{.timeout = std::chrono::hours(1)}); };
  const int status = bench::run_contestant(argc, argv, {drop_checks, set_timeout, describe});
  if (ferry::stats().host_fallbacks == 0) return status;
  std::fprintf(stderr, "%s: a launch moved to the CPU, so the time is not the device's\n", argv[0]);
  return 1;
}
