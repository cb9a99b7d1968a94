// Generates random kernels, compares each with its host loop at every vector width, and shrinks what fails.
#include "batch.hpp"
#include "generator.hpp"
#include "shrink.hpp"

#include <algorithm>
#include <charconv>
#include <iostream>
#include <map>

namespace fuzz {
namespace {

constexpr const char* usage = R"(usage: fuzz [OPTIONS]
  --seed S      the first seed (1)
  --count N     how many kernels, from consecutive seeds (300)
  --step N      take only every N-th seed; the multiples of 5 run in groups

  --cpu NAME    one value of FERRY_CPU, in place of all that this machine runs
  --save DIR    where shrunk programs go (the current folder)
  --shrink N    shrink at most this many failures (5)
  --emit FILE   only write the kernels to FILE; with --level L, only those whose seeds are built with -OL
)";

constexpr std::uint64_t seeds_per_round = 60;

struct settings {
  std::uint64_t seed = 1, count = 300, step = 1, shrinks = 5;
  std::optional<int> level;
#ifdef __x86_64__
  std::vector<std::string> cpus{"avx512", "avx2", "sse"};
#else
  std::vector<std::string> cpus{"neon"};
#endif
  std::filesystem::path save = ".", emit;
};

std::uint64_t number_from(const std::string& text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || *end) throw std::invalid_argument("'" + text + "' is not a whole number");
  return number;
}

settings parse(const std::vector<std::string>& arguments) {
  settings chosen;
  for (std::size_t at = 0; at < arguments.size(); at += 2) {
    const std::string& option = arguments[at];
    const auto value = [&] {
      if (at + 1 == arguments.size()) throw std::invalid_argument(option + " needs a value");
      return arguments[at + 1];
    };
    if (option == "--seed")
      chosen.seed = number_from(value());
    else if (option == "--count")
      chosen.count = number_from(value());
    else if (option == "--step")
      chosen.step = number_from(value());
    else if (option == "--shrink")
      chosen.shrinks = number_from(value());
    else if (option == "--level")
      chosen.level = static_cast<int>(number_from(value()));
    else if (option == "--cpu")
      chosen.cpus = {value()};
    else if (option == "--save")
      chosen.save = value();
    else if (option == "--emit")
      chosen.emit = value();
    else
      throw std::invalid_argument("there is no option " + option);
  }
  return chosen;
}

std::vector<kernel> generate_all(const settings& chosen, std::uint64_t done, std::uint64_t count,
                                 std::optional<int> level) {
  std::vector<kernel> kernels;
  for (std::uint64_t k = done; k < done + count; ++k)
    if (const std::uint64_t seed = chosen.seed + k * chosen.step; !level || level_of(seed) == *level)
      kernels.push_back(generate(seed));
  return kernels;
}

class campaign {
public:
  explicit campaign(settings chosen) : chosen_(std::move(chosen)) {}

  bool run() {
    for (std::uint64_t done = 0; done < chosen_.count; done += seeds_per_round)
      for (int level = 0; level < 3; ++level)
        test(generate_all(chosen_, done, std::min(seeds_per_round, chosen_.count - done), level), level);
    std::cout << chosen_.count << " kernels from seed " << chosen_.seed << ", " << failures_ << " failed\n";
    return failures_ == 0;
  }

private:
  struct finding {
    std::string cpu;
    failure what;
  };

  void test(const std::vector<kernel>& kernels, int level) {
    if (kernels.empty()) return;
    if (const std::string complaint = shop_.build(batch_source(kernels, true), level); !complaint.empty()) {
      if (kernels.size() > 1) {
        for (const kernel& one : kernels) test({one}, level);
        return;
      }
      ++failures_;
      std::cout << "seed " << kernels[0].seed << " does not build: " << complaint << '\n';
      save(kernels[0], "does not build");
      return;
    }

    std::map<std::uint64_t, finding> findings;
    for (const std::string& cpu : chosen_.cpus) {
      const batch_result result = shop_.run(cpu, false);
      std::cout << "from " << kernels[0].seed << ", -O" << level << ", " << cpu << ": "
                << (result.skipped ? "skipped" : result.summary) << '\n';
      for (const failure& each : result.failures) {
        std::cout << "seed " << each.number << " FAILED on " << cpu << ": " << each.details << '\n';
        findings.insert({each.number, {cpu, each}});
      }
    }
    for (const auto& [seed, found] : findings)
      if (failures_++ < chosen_.shrinks) shrink_and_save(generate(seed), found);
  }

  void shrink_and_save(const kernel& failing, finding found) const {
    const kernel small =
        shrink(failing, [&](const std::vector<kernel>& candidates) -> std::optional<std::size_t> {
          if (!shop_.build(batch_source(candidates, false), level_of(failing.seed)).empty()) return {};
          const batch_result result = shop_.run(found.cpu, true);
          // Any failure will do: every candidate is a valid program, and damaged memory changes its symptom.
          if (result.failures.empty()) return {};
          found.what = result.failures[0];
          return found.what.number;
        });
    save(small, "FERRY_CPU=" + found.cpu + "; " + found.what.details);
  }

  void save(const kernel& k, const std::string& symptom) const {
    std::filesystem::create_directories(chosen_.save);
    const std::filesystem::path path = chosen_.save / ("fuzz-" + std::to_string(k.seed) + ".cpp");
    write_file(path, standalone_source(k, "ferry++ " + flags_for(level_of(k.seed)) + "; " + symptom));
    std::cout << print(k, k.seed) << "saved as " << path.string() << '\n';
  }

  settings chosen_;
  workshop shop_;
  std::uint64_t failures_ = 0;
};

} // namespace
} // namespace fuzz

int main(int argc, char** argv) try {
  const fuzz::settings chosen = fuzz::parse({argv + 1, argv + argc});
  std::cout << std::unitbuf;
  if (chosen.emit.empty()) return fuzz::campaign(chosen).run() ? 0 : 1;
  fuzz::write_file(chosen.emit,
                   fuzz::batch_source(fuzz::generate_all(chosen, 0, chosen.count, chosen.level), true));
  return 0;
} catch (const std::invalid_argument& problem) {
  std::cerr << "fuzz: " << problem.what() << '\n' << fuzz::usage;
  return 2;
} catch (const std::exception& problem) {
  std::cerr << "fuzz: " << problem.what() << '\n';
  return 2;
}
