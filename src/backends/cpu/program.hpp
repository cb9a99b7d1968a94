#pragma once

#include "backends/cpu/contest.hpp"

namespace ferry::detail::cpu {

class cpu_program final : public program {
public:
  explicit cpu_program(const variant& compiled)
      : library_(compiled.compiled.code, compiled.name, compiled.compiled),
        run(reinterpret_cast<run_function>(library_.find("ferry_run"))) {}

private:
  shared_object library_;

public:
  run_function run;
  alignas(64) mutable contest speed_contest;
};

inline const cpu_program& program_of(const variant& code) {
  return static_cast<const cpu_program&>(*code.loaded);
}

} // namespace ferry::detail::cpu
