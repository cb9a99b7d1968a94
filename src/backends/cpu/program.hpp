#pragma once

#include "common/cpu_abi.hpp"
#include "runtime/variants.hpp"

namespace ferry::detail::cpu {

class cpu_program final : public program {
public:
  explicit cpu_program(const variant& compiled);

  /// The continuation for a resume number, compiled at first need.
  resume_function continuation(std::int32_t resume_number) const;

  run_function run;

private:
  const variant& variant_;
  mutable std::atomic<bool> continuations_ready_{false};
  mutable resume_function after_exit_ = nullptr, after_safepoint_ = nullptr;
};

} // namespace ferry::detail::cpu
