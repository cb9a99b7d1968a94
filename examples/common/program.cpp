#include "common/program.hpp"

#include <CLI/CLI.hpp>

#include <cstdio>

namespace example {
namespace {

template <class T>
CLI::Option* add(CLI::App& app, const std::string& name, T& value, const std::string& help) {
  return app.add_option(name, value, help)->required(!name.starts_with('-'))->capture_default_str();
}

/// Unlike CLI::Range, this refuses NaN, and says what is wrong with a word or a fraction.
template <class T>
CLI::Validator between(T least, T most) {
  std::ostringstream text;
  text << least << " to " << most;
  const auto check = [least, most, range = text.str()](const std::string& word) {
    std::istringstream in(word);
    T value{};
    if (in >> value && in.eof() && value >= least && value <= most) return std::string();
    return "'" + word +
           (std::is_integral_v<T> ? "' is not a whole number from " : "' is not a number from ") + range;
  };
  return {check, text.str()};
}

} // namespace

program::program(const std::string& description) : app_(std::make_unique<CLI::App>(description)) {}
program::~program() = default;

void program::option(const std::string& name, int& value, int least, int most, const std::string& help) {
  add(*app_, name, value, help)->check(between(least, most));
}

void program::option(const std::string& name, double& value, double least, double most,
                     const std::string& help) {
  add(*app_, name, value, help)->check(between(least, most));
}

void program::option(const std::string& name, std::string& value, const std::string& help) {
  add(*app_, name, value, help);
}

void program::choice(const std::string& name, std::string& value, const std::vector<std::string>& words,
                     const std::string& help) {
  add(*app_, name, value, help)->transform(CLI::IsMember(words, CLI::ignore_case));
}

void program::flag(const std::string& name, bool& value, const std::string& help) {
  app_->add_flag(name, value, help);
}

int program::run(int argc, char** argv, const std::function<void()>& body) {
  try {
    app_->parse(argc, argv);
    body();
    return 0;
  } catch (const CLI::ParseError& failure) {
    return app_->exit(failure) == 0 ? 0 : 2;
  } catch (const std::exception& failure) {
    std::fflush(stdout);
    std::fprintf(stderr, "error: %s\n", failure.what());
    return 1;
  }
}

} // namespace example
