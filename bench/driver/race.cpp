#include "driver/race.hpp"

#include "driver/process.hpp"

#include <cmath>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <map>
#include <sstream>

namespace bench {
namespace {

std::string output_of(const contestant& who, std::vector<std::string> command,
                      std::vector<std::string> environment = {}) {
  command.insert(command.begin(), beside_this_program(who.program));
  environment.insert(environment.end(), who.environment.begin(), who.environment.end());
  return run_program(command, environment).output;
}

/// Nothing if the program was not built, or fails, as it does without a library that it needs.
std::string answer_of(const contestant& who, const std::vector<std::string>& command) try {
  return std::filesystem::exists(beside_this_program(who.program)) ? output_of(who, command) : "";
} catch (const std::runtime_error& failure) {
  if (who.part == role::ferry) throw;
  std::cerr << failure.what() << '\n';
  return "";
}

bool has(const contestant& who, const row& subject) {
  if (!who.needs.empty() && !std::filesystem::exists(who.needs)) return false;
  static std::map<std::string, std::string> lists; // one name a line
  const auto [entry, added] = lists.try_emplace(who.program);
  if (added) entry->second = '\n' + answer_of(who, {});
  return entry->second.find('\n' + std::string(subject.name) + '\n') != std::string::npos;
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

outcome run(const contestant& who, const row& subject, const race_rules& rules,
            std::vector<std::string> command) {
  command.insert(command.begin(), {std::string(subject.name), "--binary"});
  if (rules.size.small) command.emplace_back("--small");
  if (rules.size.large) command.emplace_back("--large");
  command.insert(command.end(), who.arguments.begin(), who.arguments.end());
  std::optional<temporary_cache> cold_cache;
  const temporary_cache& cache =
      subject.section->how == method::cold ? cold_cache.emplace() : rules.warm_cache;
  outcome result{output_of(who, command, cache.environment())};
  if (result.bytes.size() < sizeof(double)) throw std::runtime_error(who.program + " wrote no time");
  return result;
}

void check(const row& subject, const outcome& got, const outcome& expected) {
  if (got.size() != expected.size() || got.size() == 0)
    throw std::runtime_error("it reported " + std::to_string(got.size()) + " values, and the reference " +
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

} // namespace

line race(const row& subject, const std::vector<contestant>& contestants, const race_rules& rules) {
  using clock = std::chrono::steady_clock;
  const contestant reference{"", role::other_peer, rules.size.large ? "sampled" : "serial"};
  const bool has_result = subject.section->how != method::command;
  const outcome expected =
      has_result ? run(reference, subject, rules, {"--result", "--seconds=0"}) : outcome{};
  line results{&subject};
  for (const contestant& who : contestants) results.cells.push_back({who.part});

  for (int round = 0; round < rules.rounds; ++round) {
    const clock::time_point start = clock::now();
    std::vector<std::string> flags;
    if (round == 0) flags.emplace_back("--result");
    if (rules.size.small) flags.emplace_back("--seconds=0.002");
    for (std::size_t turn = 0; turn < contestants.size(); ++turn) {
      const std::size_t i = (round + turn) % contestants.size(); // nobody always goes first
      const contestant& who = contestants[i];
      cell& timings = results.cells[i];
      if (timings.failed || !has(who, subject)) continue;
      try {
        const outcome got = run(who, subject, rules, flags);
        if (round == 0 && has_result && who.part != role::copy) check(subject, got, expected);
        timings.seconds.push_back(got.seconds());
      } catch (const std::runtime_error& failure) {
        std::cerr << subject.name << " failed in " << who.title << ": " << failure.what() << '\n';
        timings.failed = true;
        timings.seconds.clear();
      }
    }
    ++results.rounds;
    if (const clock::time_point now = clock::now(); now + (now - start) > rules.deadline) break;
  }
  return results;
}

std::optional<device_summary> device_of(const contestant& who) {
  std::istringstream answer(answer_of(who, {"--describe"}));
  device_summary device;
  if (!std::getline(answer >> device.gpu_memory >> std::ws, device.name)) return std::nullopt;
  device.name.erase(device.name.find_last_not_of(' ') + 1);
  return device;
}

} // namespace bench
