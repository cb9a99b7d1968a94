// The contestant that measures a whole command from outside. It is a program of its own because a child's
// peak memory starts at its parent's heap, which is large in `compare`.
#include "driver/process.hpp"
#include "harness/contestant.hpp"
#include "harness/statistics.hpp"

#include <stdexcept>

namespace bench {
namespace {

std::vector<std::string> command;

double run_for_peak() {
  if (command.empty()) throw std::runtime_error("give a command after --");
  return run_program(command).peak_bytes;
}

void wall_time(trial& t) { t.measure(run_for_peak); }

void peak_memory(trial& t) {
  std::vector<double> peaks;
  t.measure([&] { peaks.push_back(run_for_peak()); });
  if (peaks.size() > 1) peaks.erase(peaks.begin()); // it filled the cache
  t.seconds = median(peaks);
}

const registration rows{{"program", wall_time}, {"memory", peak_memory}, {"compile", wall_time}};

} // namespace
} // namespace bench

int main(int argc, char** argv) { return bench::run_contestant(argc, argv, {.command = &bench::command}); }
