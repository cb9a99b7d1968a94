#pragma once

#include "backends/cpu/contest.hpp"
#include "runtime/continuations.hpp"

namespace ferry::detail::cpu {

class cpu_program final : public program {
public:
  explicit cpu_program(const variant& compiled);

  /// The continuation for a resume number, compiled at first need.
  resume_function continuation(std::int32_t resume_number) const;

  run_function run;
  alignas(64) mutable contest speed_contest;

private:
  continuations continuations_;
};

inline const cpu_program& program_of(const variant& code) {
  return static_cast<const cpu_program&>(*code.loaded);
}

} // namespace ferry::detail::cpu
