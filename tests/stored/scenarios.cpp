// What the tests of this folder run in a process of its own. The first argument names the scenario.
#include "support/library_call.hpp"

#include <ferry/ferry.hpp>

#include <chrono>
#include <cstdio>
#include <fstream>
#include <map>
#include <sys/wait.h>
#include <unistd.h>

using ferry::index_t;
using namespace std::chrono_literals;

index_t helper(index_t i);
index_t helper_sum(index_t n);

namespace {

int argument = 0;
index_t global_offset = 5;

index_t plain() {
  return ferry::sum(100, [](index_t i) { return i + global_offset; });
}

index_t across_files() {
  return ferry::sum(100, [](index_t i) { return helper(i); });
}

index_t in_library() { return chdir("/") + helper_sum(100); }

index_t twice(index_t i) { return 2 * i; }
index_t thrice(index_t i) { return 3 * i; }

index_t through_pointer() {
  return ferry::sum(100, [call = argument ? thrice : twice](index_t i) { return call(i); });
}

index_t constants() {
  index_t total = 0;
  for (int factor = 0; factor < argument; ++factor)
    total += ferry::sum(100, [known = ferry::constant(factor)](index_t i) { return known * i; });
  return total;
}

index_t everything() {
  const ferry::array<int> numbers(std::vector<int>(1000, 1)), places(1000);
  ferry::for_each(1000, [=](index_t i) {
    if (i == 42) numbers[i] += int(support::library_call(1));
    numbers[i] += places[places[i]];
  });
  return numbers.get(42);
}

/// Stays right whatever the variant. Returns the number of wrong launches.
index_t remainders(int divisor) {
  static const index_t n = 1 << 14;
  const index_t total = ferry::sum(n, [=](index_t i) { return i % divisor; });
  const index_t rounds = n / divisor, rest = n % divisor;
  return total != rounds * divisor * (divisor - 1) / 2 + rest * (rest - 1) / 2;
}

bool is_specialized() { return ferry::stats().specializations > 0; }

/// Goes on for long enough after the specialized variant has come to end its trial.
index_t steady() {
  index_t wrong = 0;
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  while (!is_specialized() && std::chrono::steady_clock::now() < deadline) wrong += remainders(argument);
  for (int round = 0; round < 100; ++round) wrong += remainders(argument);
  return wrong + remainders(argument + 1);
}

index_t once() { return remainders(argument); }

template <class Divisor>
index_t for_a_while(Divisor next) {
  index_t wrong = 0;
  const auto deadline = std::chrono::steady_clock::now() + 500ms;
  for (int round = 0; std::chrono::steady_clock::now() < deadline; ++round) wrong += remainders(next(round));
  return wrong;
}

index_t changing() {
  return for_a_while([](int round) { return 3 + round; });
}
index_t hot() {
  return for_a_while([](int) { return argument; });
}

index_t many_values() {
  index_t wrong = 0;
  for (int divisor = 3; divisor < 40; ++divisor) wrong += remainders(divisor);
  return wrong;
}

/// Some of the forks come while the background thread compiles.
index_t forking() {
  index_t wrong = 0;
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  while (!is_specialized() && std::chrono::steady_clock::now() < deadline) {
    for (int round = 0; round < 300; ++round) wrong += remainders(7);
    if (fork() == 0) {
      alarm(60);
      _exit(remainders(7) != 0 || plain() != 5450);
    }
    int status = 1;
    wait(&status);
    wrong += status != 0;
  }
  return wrong;
}

bool has_compiler() {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);)
    if (line.find("libferry-compiler") != std::string::npos) return true;
  return false;
}

/// The size of a file that takes over the low descriptors between two launches, as in a daemon.
index_t closing() {
  plain();
  closefrom(3);
  std::FILE* own = std::tmpfile();
  for (int number = 4; number < 10; ++number) dup2(fileno(own), number);
  plain();
  return lseek(fileno(own), 0, SEEK_END);
}

} // namespace

int main(int count, char** words) try {
  const std::map<std::string, index_t (*)()> scenarios{{"plain", plain},
                                                       {"across_files", across_files},
                                                       {"in_library", in_library},
                                                       {"through_pointer", through_pointer},
                                                       {"constants", constants},
                                                       {"everything", everything},
                                                       {"steady", steady},
                                                       {"once", once},
                                                       {"changing", changing},
                                                       {"hot", hot},
                                                       {"many_values", many_values},
                                                       {"closing", closing},
                                                       {"forking", forking}};
  argument = count > 2 ? std::stoi(words[2]) : 0;

  const index_t result = scenarios.at(words[1])();
  const ferry::statistics totals = ferry::stats();
  std::printf("result=%lld compiled=%d specialized=%d moved=%d %s\n", static_cast<long long>(result),
              int(totals.compilations), int(totals.specializations), int(totals.host_fallbacks),
              has_compiler() ? "with LLVM" : "without LLVM");
} catch (const std::exception& problem) {
  std::printf("%s\n", problem.what());
  return 1;
}
