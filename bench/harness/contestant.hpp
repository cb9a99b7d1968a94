// What a contestant program is made of: functions that each time one row, and a main that runs one of them.
#pragma once

#include "harness/scale.hpp"

#include <functional>
#include <initializer_list>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

namespace bench {

/// One run of one row.
struct trial {
  scale size;
  bool wants_result = false;
  double budget = 0.1; ///< seconds to go on repeating for

  double seconds = 0; ///< or bytes, in a row that measures memory
  std::vector<double> result;

  /// Takes the median time of `work`, after a warm-up. `reset` runs before each call, off the clock.
  void measure(const std::function<void()>& work, const std::function<void()>& reset = [] {});

  /// Takes the time of one call, with no warm-up.
  void measure_once(const std::function<void()>& work) {
    budget = 0;
    measure(work);
  }

  /// Adds a range of numbers to the result that is checked.
  template <class Range>
  void report(const Range& values) {
    if (wants_result) result.insert(result.end(), std::begin(values), std::end(values));
  }

  /// Adds the checked part of an array of `count` numbers. `read` gives the range for a `stretch`.
  template <class Read>
  void report(int count, const Read& read) {
    if (wants_result)
      for (const stretch part : size.checked_part(count)) report(read(part));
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

struct device_summary {
  std::string name;
  std::uint64_t gpu_memory = 0; ///< in bytes; 0 unless it is known to be a GPU
};

/// Each that is set gives the program an option.
struct abilities {
  std::function<void()> drop_checks{};        ///< `--unchecked`
  std::function<void()> set_timeout{};        ///< `--timeout`
  std::function<device_summary()> describe{}; ///< `--describe`
  std::vector<std::string>* command{};        ///< receives the words after `--`
};

int run_contestant(int argc, char** argv, const abilities& extras = {});

} // namespace bench
