#include "harness/contestant.hpp"

#include "harness/statistics.hpp"

#include <CLI/CLI.hpp>

#include <chrono>
#include <cstdio>
#include <map>
#include <string>

namespace bench {
namespace {

/// Long enough for Ferry to specialize a hot kernel in the background.
constexpr double warm_up_seconds = 0.4;

std::map<std::string, void (*)(trial&)>& registry() {
  static std::map<std::string, void (*)(trial&)> entries;
  return entries;
}

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

} // namespace

registration::registration(std::initializer_list<entry> entries) {
  for (const entry& one : entries) registry().emplace(one.row, one.run);
}

void trial::measure(const std::function<void()>& work, const std::function<void()>& reset) {
  const auto time_once = [&] {
    reset();
    const double start = now();
    work();
    return now() - start;
  };
  seconds = time_once(); // compiles, starts threads and touches pages
  if (budget == 0) return;
  double start = now();
  std::vector<double> times{time_once()};
  if (!size.small && times[0] < warm_up_seconds) {
    while (now() < start + warm_up_seconds) time_once();
    times.clear();
    start = now();
  }
  while (times.empty() || now() < start + budget) times.push_back(time_once());
  seconds = median(times);
}

int run_contestant(int argc, char** argv, const abilities& extras) try {
  std::vector<std::string> names;
  for (const auto& [name, run] : registry()) names.push_back(name);

  trial current;
  std::string row;
  bool binary = false, unchecked = false, timeout = false, describe = false;
  CLI::App app("Times one row of the benchmark. With no row, lists those that this contestant has.");
  app.add_option("row", row, "The row to run")->check(CLI::IsMember(names));
  CLI::Option* small = app.add_flag("--small", current.size.small, "Use tiny sizes");
  app.add_flag("--large", current.size.large, "Use the sizes for a large GPU")->excludes(small);
  app.add_option("--seconds", current.budget, "How long to repeat for; 0 times the first run alone")
      ->check(CLI::Range(0.0, 3600.0))
      ->capture_default_str();
  CLI::Option* raw = app.add_flag("--binary", binary, "Write the seconds as a raw double");
  app.add_flag("--result", current.wants_result, "Before that, write the result as doubles")->needs(raw);
  if (extras.describe) app.add_flag("--describe", describe, "Print the GPU's memory and the device's name");
  if (extras.drop_checks) app.add_flag("--unchecked", unchecked, "Drop bounds and division checks");
  if (extras.set_timeout) app.add_flag("--timeout", timeout, "Give each launch a timeout of an hour");
  if (extras.command) app.add_option("command", *extras.command, "The command to run");
  CLI11_PARSE(app, argc, argv);

  if (describe && extras.describe) {
    const device_summary device = extras.describe();
    std::puts((std::to_string(device.gpu_memory) + ' ' + device.name).c_str());
    return 0;
  }
  if (row.empty()) {
    for (const std::string& name : names) std::puts(name.c_str());
    return 0;
  }
  if (unchecked && extras.drop_checks) extras.drop_checks();
  if (timeout && extras.set_timeout) extras.set_timeout();
  registry().at(row)(current);
  if (binary) {
    std::fwrite(current.result.data(), sizeof(double), current.result.size(), stdout);
    std::fwrite(&current.seconds, sizeof(double), 1, stdout);
  } else {
    std::printf("%s: %.4g ms\n", row.c_str(), current.seconds * 1e3);
  }
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s: %s\n", argv[0], failure.what());
  return 1;
}

} // namespace bench
