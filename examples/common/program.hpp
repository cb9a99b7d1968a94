// What the examples share: options, error reports and a stopwatch.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace CLI { // NOLINT(readability-identifier-naming)
class App;
}

namespace example {

/// Wraps CLI11, which is slow to compile. A name with no dashes is a positional argument, and is required.
class program {
public:
  explicit program(const std::string& description);
  ~program();

  void option(const std::string& name, int& value, int least, int most, const std::string& help);
  void option(const std::string& name, double& value, double least, double most, const std::string& help);
  void option(const std::string& name, std::string& value, const std::string& help);
  void choice(const std::string& name, std::string& value, const std::vector<std::string>& words,
              const std::string& help);
  void flag(const std::string& name, bool& value, const std::string& help);

  /// Reads the options and calls `body`. Reports any failure on stderr, and gives the exit status.
  int run(int argc, char** argv, const std::function<void()>& body);

private:
  std::unique_ptr<CLI::App> app_;
};

template <class F>
double milliseconds(F&& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

} // namespace example
