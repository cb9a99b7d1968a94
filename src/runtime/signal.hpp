#pragma once

#include <ferry/options.hpp>
#include <ferry/shape.hpp>

#include <atomic>
#include <exception>
#include <functional>
#include <limits>
#include <mutex>

namespace ferry::detail {

/// How many launches are stopping. Host code polls this one word, and looks closer only when it is not 0.
extern "C" FERRY_API std::atomic<std::int32_t> ferry_stopping_launches;

/// Tells the items of a launch to stop, and keeps the reason.
class launch_signal {
public:
  using clock = std::chrono::steady_clock;
  enum class cause { none, timeout, stop_token };

  launch_signal() = default;
  launch_signal(const launch_signal&) = delete;
  ~launch_signal();

  /// Items from this one on must stop: those from the lowest failing one, or all.
  index_t limit() const { return __atomic_load_n(&limit_, __ATOMIC_RELAXED); }
  const index_t* limit_address() const { return &limit_; }

  void fail(index_t item, std::exception_ptr failure);
  void cancel(cause why);

  /// After a failure, which stays the launch's.
  void stop_lower_items();

  /// Has a cancel also call `relay`, which must not throw.
  void relay_cancel(std::function<void()> relay);

  /// The first item to have asked this of `address`.
  index_t first_writer(const void* address, index_t item);

  /// Whether items that cannot unwind have had enough time to end by themselves.
  bool overdue();

  /// Throws what the launch must throw, once all items have ended.
  void rethrow(const char* kernel_name, const options& chosen) const;

private:
  static constexpr index_t unlimited = std::numeric_limits<index_t>::max();

  void lower_limit(index_t item);

  index_t limit_ = unlimited;
  std::mutex mutex_;
  std::exception_ptr failure_;
  std::function<void()> relay_;
  std::vector<std::pair<const void*, index_t>> writers_; ///< at most one for each store in the kernel
  cause cancelled_ = cause::none;
  clock::time_point overdue_at_ = clock::time_point::max();
};

} // namespace ferry::detail
