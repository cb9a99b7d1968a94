// Runs the contestants beside this program in turn, checks their results, and prints their times.
#include "driver/process.hpp"
#include "driver/table.hpp"

#include <CLI/CLI.hpp>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <thread>

namespace bench {
namespace {

struct settings {
  std::vector<std::string> filters;
  int rounds = 5;
  bool small = false;
  bool unchecked = false;
};

struct contestant {
  std::string title;
  role part;
  std::string program;
  std::string rows{}; ///< one name a line; empty if the program was not built

  bool has(const row& subject) const {
    return ('\n' + rows).find('\n' + std::string(subject.name) + '\n') != std::string::npos;
  }
};

contestant find_contestant(const char* title, role part, const char* file) {
  contestant found{title, part, std::filesystem::read_symlink("/proc/self/exe").parent_path() / file};
  if (std::filesystem::exists(found.program)) found.rows = output_of({found.program});
  return found;
}

/// What a contestant writes for `--binary`: its result if asked for, and then its time.
struct outcome {
  std::string bytes;

  std::size_t size() const { return bytes.size() / sizeof(double) - 1; }
  double seconds() const { return (*this)[size()]; }
  double operator[](std::size_t i) const {
    double value = 0;
    std::memcpy(&value, bytes.data() + i * sizeof value, sizeof value);
    return value;
  }
};

outcome run(const contestant& who, const row& subject, bool small, std::vector<std::string> command) {
  command.insert(command.begin(), {who.program, std::string(subject.name), "--binary"});
  if (small) command.emplace_back("--small");
  if (who.part == role::unchecked) command.emplace_back("--unchecked");
  outcome result{output_of(command)};
  if (result.bytes.size() < sizeof(double)) throw std::runtime_error(who.program + " wrote no time");
  return result;
}

void check(const row& subject, const outcome& got, const outcome& expected) {
  if (got.size() != expected.size() || got.size() == 0)
    throw std::runtime_error("it reported " + std::to_string(got.size()) + " values, and the serial loop " +
                             std::to_string(expected.size()));
  std::size_t wrong = 0, first = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const double allowed = subject.tolerance * std::max(1.0, std::abs(expected[i]));
    const bool close = got[i] == expected[i] || std::abs(got[i] - expected[i]) <= allowed;
    if (!close && wrong++ == 0) first = i;
  }
  if (wrong > subject.outliers * got.size())
    throw std::runtime_error(std::to_string(wrong) + " values are wrong; number " + std::to_string(first) +
                             " is " + std::to_string(got[first]) + ", not " +
                             std::to_string(expected[first]));
}

line race(const row& subject, const std::vector<contestant>& contestants, const contestant& serial,
          const settings& chosen) {
  const outcome expected = run(serial, subject, chosen.small, {"--result", "--seconds=0"});
  line results{&subject};
  for (const contestant& who : contestants) results.cells.push_back({who.title, who.part});

  for (int round = 0; round < chosen.rounds; ++round) {
    std::vector<std::string> flags;
    if (round == 0) flags.emplace_back("--result");
    if (chosen.small) flags.emplace_back("--seconds=0.002");
    for (std::size_t turn = 0; turn < contestants.size(); ++turn) {
      const std::size_t i = (round + turn) % contestants.size(); // nobody always goes first
      cell& timings = results.cells[i];
      if (timings.failed || !contestants[i].has(subject)) continue;
      try {
        const outcome got = run(contestants[i], subject, chosen.small, flags);
        if (round == 0) check(subject, got, expected);
        timings.seconds.push_back(got.seconds());
      } catch (const std::runtime_error& failure) {
        std::cerr << subject.name << " failed in " << timings.contestant << ": " << failure.what() << '\n';
        timings.failed = true;
        timings.seconds.clear();
      }
    }
  }
  return results;
}

std::vector<const row*> select_rows(const std::vector<std::string>& filters) {
  std::vector<const row*> selected;
  std::string names;
  const auto matches = [](const row& subject, const std::string& filter) {
    return subject.name.find(filter) != std::string_view::npos || subject.section->name == filter;
  };
  for (const row& subject : rows) {
    names.append(" ").append(subject.name);
    if (filters.empty() ||
        std::ranges::any_of(filters, [&](auto& filter) { return matches(subject, filter); }))
      selected.push_back(&subject);
  }
  for (const std::string& filter : filters)
    if (std::ranges::none_of(rows, [&](const row& subject) { return matches(subject, filter); }))
      throw std::runtime_error(("no row matches '" + filter + "'. The rows are:").append(names));
  return selected;
}

std::string cpu_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string text; std::getline(info, text);)
    if (text.starts_with("model name")) return text.substr(text.find(':') + 2);
  return "Unknown CPU";
}

int compare(const settings& chosen) {
  setenv("OMP_PROC_BIND", "true", 0); // or two of OpenMP's spinning threads may share a core
  std::vector contestants{find_contestant("Ferry", role::ferry, "ferry"),
                          find_contestant("OpenMP g++", role::openmp, "openmp_gcc"),
                          find_contestant("OpenMP clang", role::openmp, "openmp_clang"),
                          find_contestant("ISPC", role::other_peer, "ispc")};
  if (chosen.unchecked)
    contestants.insert(contestants.begin() + 1, find_contestant("Ferry unchecked", role::unchecked, "ferry"));
  const contestant serial = find_contestant("serial", role::other_peer, "serial");

  std::vector<line> lines;
  bool failed = false;
  for (const row* subject : select_rows(chosen.filters)) {
    std::cerr << "timing " << subject->name << '\n';
    lines.push_back(race(*subject, contestants, serial, chosen));
    failed |= std::ranges::any_of(lines.back().cells, &cell::failed);
  }
  std::printf("%s, %u hardware threads. Rounds: %d. Times are medians; \"vs\" is that time over Ferry's.\n",
              cpu_name().c_str(), std::thread::hardware_concurrency(), chosen.rounds);
  print_tables(lines, chosen.small);
  return failed ? 1 : 0;
}

} // namespace
} // namespace bench

int main(int argc, char** argv) try {
  bench::settings chosen;
  CLI::App app("Times Ferry beside OpenMP and ISPC, and checks each result against a serial loop's.");
  app.add_option("rows", chosen.filters, "Parts of row names, or a group's name; all by default");
  app.add_option("--rounds", chosen.rounds, "How often each contestant runs each row")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  app.add_flag("--small", chosen.small, "Use tiny sizes, to check results quickly");
  app.add_flag("--unchecked", chosen.unchecked, "Also time Ferry with checked = false");
  CLI11_PARSE(app, argc, argv);
  return bench::compare(chosen);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "compare: %s\n", failure.what());
  return 1;
}
