// Races the contestants beside this program on the chosen rows, and prints their times.
#include "driver/race.hpp"

#include <CLI/CLI.hpp>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <thread>

namespace bench {
namespace {

/// Leaves room within three minutes for a last round that runs over.
constexpr int cuda_seconds = 150;

struct settings {
  std::vector<std::string> filters;
  std::string device = "cpu";
  int rounds = 4;
  std::optional<int> seconds;
  scale size;
  bool unchecked = false;
};

/// The rows of each contest that match a filter.
std::vector<std::vector<const row*>> select_rows(const std::vector<contest>& contests,
                                                 const std::vector<std::string>& filters) {
  std::vector<std::vector<const row*>> selected;
  std::vector<std::string> unused = filters;
  std::string names;
  for (const contest& plan : contests) {
    selected.emplace_back();
    for (const row* subject : plan.rows) {
      const auto matches = [&](const std::string& filter) {
        return subject->name.find(filter) != std::string_view::npos || subject->section->name == filter ||
               plan.title == filter;
      };
      names.append(" ").append(subject->name);
      if (filters.empty() || std::ranges::any_of(filters, matches)) selected.back().push_back(subject);
      std::erase_if(unused, matches);
    }
  }
  if (!unused.empty()) throw std::runtime_error("no row matches '" + unused[0] + "'. The rows are:" + names);
  return selected;
}

std::string cpu_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string text; std::getline(info, text);)
    if (text.starts_with("model name")) return text.substr(text.find(':') + 2);
  return "Unknown CPU";
}

/// The device that Ferry uses, which its first peer must use too.
device_summary shared_device(const contest& plan) {
  std::optional<device_summary> device = device_of(plan.contestants[0]);
  if (!device) throw std::runtime_error("the program 'ferry' is not beside this one");
  const auto peer = std::ranges::find(plan.contestants, role::other_peer, &contestant::part);
  if (const std::optional<device_summary> theirs = device_of(*peer)) {
    if (theirs->name != device->name)
      throw std::runtime_error("Ferry uses '" + device->name + "', but " + peer->title + " uses '" +
                               theirs->name + "'");
    return *theirs;
  }
  return *device;
}

int compare(const settings& chosen) {
  using clock = std::chrono::steady_clock;
  const clock::time_point start = clock::now();
  setenv("OMP_PROC_BIND", "true", 0); // or two of OpenMP's spinning threads may share a core
  setenv("FERRY_DEVICE", chosen.device.c_str(), 1);
  const std::vector<contest> contests = contests_on(chosen.device, chosen.unchecked);
  const auto selected = select_rows(contests, chosen.filters);

  race_rules rules{chosen.size, chosen.rounds, clock::time_point::max()};
  std::string machine =
      cpu_name() + ", " + std::to_string(std::thread::hardware_concurrency()) + " hardware threads";
  if (chosen.device != "cpu") {
    const device_summary device = shared_device(contests[0]);
    rules.size.large |= !rules.size.small && device.gpu_memory >= large_memory;
    machine = chosen.device + ": " + device.name + ". Host: " + machine;
  }

  // Each row's share of a time limit goes by its number of contestants.
  const std::chrono::milliseconds limit =
      std::chrono::seconds(chosen.seconds.value_or(chosen.device == "cuda" ? cuda_seconds : 0));
  std::size_t shares = 0, spent = 0;
  for (std::size_t k = 0; k < contests.size(); ++k)
    shares += selected[k].size() * contests[k].contestants.size();

  std::vector<std::vector<line>> lines(contests.size());
  bool failed = false;
  int fewest = chosen.rounds, most = 0;
  for (std::size_t k = 0; k < contests.size(); ++k)
    for (const row* subject : selected[k]) {
      std::cerr << "timing " << subject->name << '\n';
      spent += contests[k].contestants.size();
      if (limit.count() != 0) rules.deadline = start + limit * spent / shares;
      const line& results = lines[k].emplace_back(race(*subject, contests[k].contestants, rules));
      failed |= std::ranges::any_of(results.cells, &cell::failed);
      fewest = std::min(fewest, results.rounds);
      most = std::max(most, results.rounds);
    }

  const std::string rounds = (fewest < most ? std::to_string(fewest) + " to " : "") + std::to_string(most);
  std::printf("%s. Rounds: %s. Times are medians; \"vs\" is that time over Ferry's.\n", machine.c_str(),
              rounds.c_str());
  for (std::size_t k = 0; k < contests.size(); ++k) print_tables(contests[k], lines[k], rules.size);
  return failed ? 1 : 0;
}

} // namespace
} // namespace bench

int main(int argc, char** argv) try {
  bench::settings chosen;
  CLI::App app(
      "Times Ferry beside its peers on one device, and checks each result against plain host code's.");
  app.add_option("rows", chosen.filters, "Parts of row names, or a group's name; all by default");
  app.add_option("--rounds", chosen.rounds, "How often each contestant runs each row")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  app.add_option("--device", chosen.device,
                 "The peers are OpenMP, ISPC, Intel's OpenCL and PoCL; CUDA C++, CUB and Thrust; or OpenCL C")
      ->check(CLI::IsMember({"cpu", "cuda", "opencl"}))
      ->capture_default_str();
  app.add_option("--limit", chosen.seconds,
                 "Drop rounds to end within about so many seconds; 0 for no limit, which is the default but "
                 "for CUDA's " +
                     std::to_string(bench::cuda_seconds))
      ->check(CLI::Range(0, 86400));
  CLI::Option* small = app.add_flag("--small", chosen.size.small, "Use tiny sizes, to check results quickly");
  app.add_flag("--large", chosen.size.large,
               "Use arrays of gigabytes, which is the default on a GPU of 20 GiB or more")
      ->excludes(small);
  app.add_flag("--unchecked", chosen.unchecked,
               "Also time Ferry with checked = false, and on the CPU with a timeout");
  CLI11_PARSE(app, argc, argv);
  if (chosen.size.large && chosen.device == "cpu")
    throw std::runtime_error("--large needs --device cuda or opencl");
  return bench::compare(chosen);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "compare: %s\n", failure.what());
  return 1;
}
