#pragma once

#include "common/cpu_abi.hpp"
#include "runtime/loader.hpp"

#include <atomic>
#include <optional>

namespace ferry::detail {

struct variant;

/// A variant's host code, which finishes the items that suspend. It is loaded when the first one does.
class continuations {
public:
  explicit continuations(const variant& compiled) : variant_(compiled) {}

  bool exist() const;
  bool is_loaded() const { return ready_.load(std::memory_order_acquire); }
  void load() const;

  resume_function after(std::int32_t resume_number) const {
    if (!is_loaded()) load();
    return resume_number > 0 ? after_exit_ : after_safepoint_;
  }

private:
  const variant& variant_;
  mutable std::atomic<bool> ready_{false};
  mutable std::optional<shared_object> library_;
  mutable resume_function after_exit_ = nullptr, after_safepoint_ = nullptr;
};

} // namespace ferry::detail
