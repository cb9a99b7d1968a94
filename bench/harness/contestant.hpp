// What a contestant program is made of: functions that each time one row, and a main that runs one of them.
#pragma once

#include <functional>
#include <initializer_list>
#include <iterator>
#include <string_view>
#include <vector>

namespace bench {

/// One run of one row.
struct trial {
  bool small = false;
  bool wants_result = false;
  double budget = 0.1; ///< seconds to go on repeating for

  double seconds = 0;
  std::vector<double> result;

  /// Takes the median time of `work`, after a warm-up. `reset` runs before each call, off the clock.
  void measure(const std::function<void()>& work, const std::function<void()>& reset = [] {});

  /// Adds a range of numbers to the result that is checked.
  template <class Range>
  void report(const Range& values) {
    if (wants_result) result.insert(result.end(), std::begin(values), std::end(values));
  }
};

struct entry {
  std::string_view row;
  void (*run)(trial&);
};

/// A global of this type gives its program those rows.
struct registration {
  registration(std::initializer_list<entry> entries);
};

/// With `drop_checks`, the program takes `--unchecked`, and calls it for that.
int run_contestant(int argc, char** argv, const std::function<void()>& drop_checks = {});

} // namespace bench
