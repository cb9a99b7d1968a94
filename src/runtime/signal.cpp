#include "runtime/signal.hpp"

#include <ferry/error.hpp>

#include <algorithm>
#include <cstdio>

namespace ferry::detail {

using namespace std::chrono_literals;

constinit std::atomic<std::int32_t> ferry_stopping_launches{0};

launch_signal::~launch_signal() {
  if (limit_ != unlimited) --ferry_stopping_launches;
}

void launch_signal::lower_limit(index_t item) {
  if (limit_ == unlimited) ++ferry_stopping_launches;
  __atomic_store_n(&limit_, item, __ATOMIC_RELAXED);
}

void launch_signal::fail(index_t item, std::exception_ptr failure) {
  const std::lock_guard lock(mutex_);
  if (item >= limit_) return;
  failure_.swap(failure);
  overdue_at_ = std::min(overdue_at_, clock::now() + 250ms);
  lower_limit(item);
}

void launch_signal::cancel(cause why) {
  const std::lock_guard lock(mutex_);
  if (cancelled_ != cause::none) return;
  cancelled_ = why;
  overdue_at_ = std::min(overdue_at_, clock::now() + 5ms);
  lower_limit(0);
  if (relay_) relay_();
}

void launch_signal::stop_lower_items() {
  const std::lock_guard lock(mutex_);
  lower_limit(0);
}

void launch_signal::relay_cancel(std::function<void()> relay) {
  const std::lock_guard lock(mutex_);
  relay_ = std::move(relay);
}

index_t launch_signal::first_writer(const void* address, index_t item) {
  const std::lock_guard lock(mutex_);
  for (const auto& [known, writer] : writers_)
    if (known == address) return writer;
  return writers_.emplace_back(address, item).second;
}

bool launch_signal::overdue() {
  const std::lock_guard lock(mutex_);
  return clock::now() >= overdue_at_;
}

void launch_signal::rethrow(const char* kernel_name, const options& chosen) const {
  if (limit_ == unlimited) return;
  if (cancelled_ == cause::none) std::rethrow_exception(failure_);
  char why[80] = "its stop token was signalled";
  if (cancelled_ == cause::timeout)
    std::snprintf(why, sizeof why, "it passed its timeout of %g s", chosen.timeout.count());
  throw cancelled(std::string(kernel_name) + ": the launch was cancelled: " + why);
}

} // namespace ferry::detail
