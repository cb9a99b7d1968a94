// Gathers, divergence and exits can make vector code slower than scalar code, by how much only the data can
// tell. So a variant that the compiler doubts gets a scalar rival once it has run for as long as that takes
// to compile. The two then run neighbouring pieces of a launch against the clock. They give the same bits.
#pragma once

#include "runtime/background.hpp"

#include <chrono>
#include <mutex>

namespace ferry::detail::cpu {

class contest {
public:
  using clock = std::chrono::steady_clock;

  /// Called before each launch. Asks for the rival or starts a new round, when it is time.
  void prepare(const command& launch);
  void add_time(clock::duration spent) { spent_.fetch_add(spent.count(), std::memory_order_relaxed); }

  const variant* rival() const { return rival_.load(std::memory_order_acquire); }
  bool open() const { return heats_left_.load(std::memory_order_relaxed) > 0; }
  bool rival_leads() const { return rival_leads_.load(std::memory_order_relaxed); }

  /// Takes the times of two pieces of equal length.
  void record_heat(clock::duration vector, clock::duration scalar);

private:
  bool get_rival(const command& launch);

  std::mutex mutex_; ///< guards the next two, and is never waited for
  std::unique_ptr<pending_variant> pending_;
  std::unique_ptr<variant> owned_;

  std::atomic<clock::rep> spent_{0};
  std::atomic<clock::rep> next_round_{0}; ///< 0 until the cache has been searched
  std::atomic<const variant*> rival_{nullptr};
  std::atomic<int> heats_left_{0}, lead_{0};
  std::atomic<bool> rival_leads_{false};
};

} // namespace ferry::detail::cpu
