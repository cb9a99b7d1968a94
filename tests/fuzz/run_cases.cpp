// The main function of a batch of kernels. A failure is one line: "kernel NUMBER failed: KIND: DETAILS".
//
//   --apart               runs each kernel in a process of its own, which may crash or hang. Only a lone
//                         kernel with no options runs in this process, where a debugger finds it
//   --half                runs only the kernels with even numbers
//   --first               stops at the first failure
//   --parallel            runs a kernel on each core, since most of the time goes to compiling
//   --vectorized PERCENT  fails unless that many kernels had all their variants vectorized
#include "harness.hpp"

#include <cstdio>
#include <cstring>
#include <map>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>

namespace fuzz {
namespace {

constexpr unsigned seconds_per_kernel = 30;

/// The exit status of a kernel's process.
enum outcome : int { vectorized = 0, failed = 10, scalar = 11, skipped = 77 };

std::vector<test_case>& all_cases() {
  static std::vector<test_case> cases;
  return cases;
}

void report(const test_case& which, const char* kind, const std::string& details) {
  std::printf("kernel %s failed: %s: %s\n", std::to_string(which.number).c_str(), kind, details.c_str());
  std::fflush(stdout);
}

outcome run_here(const test_case& which) {
  alarm(seconds_per_kernel);
  for (const std::array<int, 3>& size : which.sizes) {
    trial attempt(which.seed, size);
    const std::string where = ", with d, h, w = " + std::to_string(size[0]) + ", " + std::to_string(size[1]) +
                              ", " + std::to_string(size[2]) + " and m, r = " + std::to_string(attempt.m) +
                              ", " + std::to_string(attempt.r);
    try {
      which.run(attempt);
    } catch (const mismatch& wrong) {
      report(which, wrong.kind, wrong.details + where);
      return failed;
    } catch (const std::exception& problem) {
      if (std::strstr(problem.what(), "that this CPU lacks")) return skipped;
      report(which, "error", problem.what() + where);
      return failed;
    }
  }
  const ferry::statistics totals = ferry::stats();
  return totals.vectorized == totals.compilations ? vectorized : scalar;
}

outcome outcome_of(const test_case& which, int status) {
  if (WIFSIGNALED(status)) {
    report(which, WTERMSIG(status) == SIGALRM ? "hang" : "crash", strsignal(WTERMSIG(status)));
    return failed;
  }
  for (const outcome known : {vectorized, failed, scalar, skipped})
    if (WEXITSTATUS(status) == known) return known;
  report(which, "crash", "exit status " + std::to_string(WEXITSTATUS(status)));
  return failed;
}

struct settings {
  bool apart = all_cases().size() > 1, stop_at_first = false, half = false;
  std::size_t jobs = 1, least_percent = 0;
};

/// The numbers of the kernels that had each outcome.
using tally = std::map<outcome, std::vector<u64>>;

tally run_apart(const settings& chosen) {
  tally outcomes;
  std::map<pid_t, const test_case*> running;
  const auto collect_one = [&] {
    int status = 0;
    const pid_t child = wait(&status);
    const test_case& which = *running.at(child);
    running.erase(child);
    outcomes[outcome_of(which, status)].push_back(which.number);
  };
  for (const test_case& which : all_cases()) {
    if (chosen.half && which.number % 2) continue;
    if (running.size() == chosen.jobs) collect_one();
    if (outcomes.contains(skipped) || (chosen.stop_at_first && outcomes.contains(failed))) break;
    const pid_t child = fork();
    if (child < 0) throw std::system_error(errno, std::generic_category(), "fork");
    if (child == 0) _exit(run_here(which));
    running[child] = &which;
  }
  while (!running.empty()) collect_one();
  return outcomes;
}

int run_cases(const settings& chosen) {
  tally outcomes =
      chosen.apart ? run_apart(chosen) : tally{{run_here(all_cases().at(0)), {all_cases()[0].number}}};
  if (outcomes.contains(skipped)) {
    std::puts("skipped: this CPU lacks the instruction set that FERRY_CPU names");
    return skipped;
  }
  const std::size_t failures = outcomes[failed].size(), on_lanes = outcomes[vectorized].size(),
                    passed = on_lanes + outcomes[scalar].size();
  std::string scalar_ones;
  for (const u64 number : outcomes[scalar]) scalar_ones += " " + std::to_string(number);
  std::printf("%zu kernels, %zu failed, %zu vectorized; scalar:%s\n", passed + failures, failures, on_lanes,
              scalar_ones.empty() ? " none"
              : on_lanes == 0     ? " all"
                                  : scalar_ones.c_str());
  if (failures && chosen.apart) std::puts("To shrink a kernel that failed: fuzz --seed NUMBER --count 1");
  const bool enough = on_lanes * 100 >= chosen.least_percent * passed;
  if (!enough)
    std::printf("Under %zu%% were vectorized. FERRY_LOG=compile says why.\n", chosen.least_percent);
  return failures == 0 && enough ? 0 : 1;
}

settings parse(const std::vector<std::string>& arguments) {
  settings chosen;
  chosen.apart |= !arguments.empty();
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    if (arguments[at] == "--first")
      chosen.stop_at_first = true;
    else if (arguments[at] == "--half")
      chosen.half = true;
    else if (arguments[at] == "--parallel")
      chosen.jobs = std::clamp(sysconf(_SC_NPROCESSORS_ONLN), 1L, 8L);
    else if (arguments[at] == "--vectorized" && at + 1 < arguments.size())
      chosen.least_percent = std::stoul(arguments[++at]);
    else if (arguments[at] != "--apart")
      throw std::invalid_argument(
          "the options are --apart, --first, --half, --parallel and --vectorized PERCENT");
  }
  return chosen;
}

} // namespace

registration::registration(const test_case& added) { all_cases().push_back(added); }

} // namespace fuzz

int main(int argc, char** argv) try {
  return fuzz::run_cases(fuzz::parse({argv + 1, argv + argc}));
} catch (const std::exception& problem) {
  std::fprintf(stderr, "%s\n", problem.what());
  return 2;
}
