#include "runtime/interrupter.hpp"

#include "runtime/process.hpp"

#include <condition_variable>
#include <map>

namespace ferry::detail {
namespace {

using clock = launch_signal::clock;

/// Longer timeouts never fire, and would overflow the clock.
constexpr std::chrono::hours forever(24 * 365 * 100);

/// One thread that sleeps until the nearest deadline.
class timer {
public:
  timer() {
    start_thread("ferry timer", [this] { serve(); });
  }

  void add(clock::time_point deadline, launch_signal& signal) {
    const std::lock_guard lock(mutex_);
    deadlines_.emplace(deadline, &signal);
    if (deadline < wakes_at_) changed_.notify_one();
  }

  void remove(const launch_signal& signal) {
    const std::lock_guard lock(mutex_);
    std::erase_if(deadlines_, [&](const auto& entry) { return entry.second == &signal; });
  }

private:
  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
      const clock::time_point now = clock::now();
      for (; !deadlines_.empty() && deadlines_.begin()->first <= now; deadlines_.erase(deadlines_.begin()))
        deadlines_.begin()->second->cancel(launch_signal::cause::timeout);
      wakes_at_ = deadlines_.empty() ? now + forever : deadlines_.begin()->first;
      changed_.wait_until(lock, wakes_at_);
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<clock::time_point, launch_signal*> deadlines_;
  clock::time_point wakes_at_ = clock::time_point::max();
};

} // namespace

bool interrupter::needed(const options& chosen) {
  return chosen.timeout < forever || chosen.stop.stop_possible();
}

interrupter::interrupter(launch_signal& signal, const options& chosen)
    : signal_(signal), callback_(chosen.stop, on_stop{signal}) {
  if (chosen.timeout <= options::duration::zero()) {
    signal.cancel(launch_signal::cause::timeout);
  } else if (chosen.timeout < forever) {
    per_process<timer>().add(clock::now() + std::chrono::ceil<clock::duration>(chosen.timeout), signal);
    timed_ = true;
  }
}

interrupter::~interrupter() {
  if (timed_) per_process<timer>().remove(signal_);
}

} // namespace ferry::detail
