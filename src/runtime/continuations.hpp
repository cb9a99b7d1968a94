#pragma once

#include "common/cpu_abi.hpp"
#include "runtime/variants.hpp"

namespace ferry::detail {

/// A variant's host code, which finishes the items that suspend. It is compiled when the first one does.
class continuations {
public:
  explicit continuations(const variant& compiled) : variant_(compiled) {}

  /// Sets `compile_time` if this call compiled it.
  resume_function after(std::int32_t resume_number, std::chrono::nanoseconds& compile_time) const;

private:
  const variant& variant_;
  mutable std::atomic<bool> ready_{false};
  mutable resume_function after_exit_ = nullptr, after_safepoint_ = nullptr;
};

} // namespace ferry::detail
