#include "harness/contestant.hpp"

#include <ferry/options.hpp>

#include <optional>

int main(int argc, char** argv) {
  std::optional<ferry::scoped_options> scope;
  return bench::run_contestant(argc, argv, [&] { scope.emplace(ferry::options{.checked = false}); });
}
