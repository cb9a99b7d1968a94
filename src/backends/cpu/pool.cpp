#include "backends/cpu/pool.hpp"

#include "backends/cpu/machine.hpp"
#include "backends/cpu/scratch.hpp"
#include "runtime/process.hpp"
#include "runtime/trace.hpp"

#include <algorithm>
#include <chrono>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace ferry::detail::cpu {
namespace {

using namespace std::chrono_literals;
using word = std::atomic<std::uint32_t>;
using clock = std::chrono::steady_clock;

constexpr clock::duration spin_time = 1ms;

struct alignas(64) share {
  std::atomic<index_t> next;
  index_t last;
};

// std::atomic::wait would spin and yield again, and its notify touches the object, which may be gone by then.
void sleep_while(word& watched, std::uint32_t value) {
  syscall(SYS_futex, &watched, FUTEX_WAIT_PRIVATE, value, nullptr);
}
void wake(word& watched) { syscall(SYS_futex, &watched, FUTEX_WAKE_PRIVATE, 1); }

/// Spins for as long as a gap between launches tends to last, giving way to other threads after a moment.
template <class Ready>
bool spin_until(Ready ready) {

  const auto spin = [&] {
    for (int turn = 0; turn < 256; ++turn, relax())
      if (ready()) return true;
    return false;
  };
  if (spin()) return true;
  for (const clock::time_point start = clock::now(); clock::now() - start < spin_time; sched_yield())
    if (spin()) return true;
  return false;
}

} // namespace

struct alignas(64) task {
  task_body body;
  const void* context;
  index_t least, divisor;
  share* shares;
  int threads;
};

namespace {

/// A thread, and the line through which it gets work. One launcher at a time owns it.
class alignas(64) helper {
public:
  void start() {
    start_thread("ferry worker", [this] { serve(); });
  }

  bool offer(task& work, int own, bool brief) {
    if ((brief && !worth_waking()) || owned_.exchange(true, std::memory_order_acquire)) return false;
    task_ = &work;
    share_ = own;
    note_release(this);
    if (state_.exchange(offered) == asleep) wake(state_);
    return true;
  }

  /// Takes the offer back, or waits until the thread has finished.
  void dismiss() {
    std::uint32_t seen = state_.load(std::memory_order_acquire);
    if (seen == offered) state_.compare_exchange_strong(seen, idle);
    const auto finished = [&] { return state_.load(std::memory_order_acquire) < working; };
    if (!spin_until(finished))
      while (seen = working, state_.compare_exchange_strong(seen, awaited), !finished())
        sleep_while(state_, awaited);
    note_acquire(this);
    owned_.store(false, std::memory_order_release);
  }

private:
  enum : std::uint32_t { idle, asleep, offered, working, awaited };

  /// Waking a thread takes longer than a brief launch, so it pays only when launches come in a row.
  bool worth_waking() {
    if (state_.load(std::memory_order_relaxed) != asleep) return true;
    const clock::time_point now = clock::now();
    return now - passed_over_.exchange(now, std::memory_order_relaxed) < spin_time;
  }

  [[noreturn]] void serve() {
    for (;;) {
      const bool ready = spin_until([&] { return state_.load(std::memory_order_relaxed) == offered; });
      std::uint32_t seen = ready ? offered : idle;
      if (!state_.compare_exchange_strong(seen, ready ? working : asleep)) continue;
      if (!ready) {
        while (state_ == asleep) sleep_while(state_, asleep);
        continue;
      }
      note_acquire(this);
      claims work(*task_, share_);
      task_->body(task_->context, work);
      note_release(this);
      if (state_.exchange(idle) == awaited) wake(state_);
    }
  }

  word state_{idle};
  int share_ = 0;
  task* task_ = nullptr;
  alignas(64) std::atomic<bool> owned_{false};
  std::atomic<clock::time_point> passed_over_{};
};

struct pool {
  pool()
      : size(host_backend().info().compute_units - 1), helpers(new helper[static_cast<std::size_t>(size)]) {
    const trace_span span(activity::set_up, "starting threads", "cpu");
    for (int k = 0; k < size; ++k) helpers[k].start();
  }

  int size;
  helper* helpers;
};

} // namespace

unit_range claims::next() {
  for (;; share_ = helped_++) {
    share& from = task_.shares[share_];
    for (index_t first = from.next.load(std::memory_order_relaxed); first < from.last;) {
      const index_t last =
          std::min(from.last, first + std::max(task_.least, (from.last - first) / task_.divisor));
      if (from.next.compare_exchange_weak(first, last, std::memory_order_relaxed)) return {first, last};
    }
    if (helped_ == task_.threads) return {};
  }
}

void run_on_threads(const schedule& plan, task_body body, const void* context) {
  const auto threads = static_cast<std::size_t>(plan.threads);
  const scratch<4096> memory(threads * (sizeof(share) + sizeof(helper*)));
  auto* shares = reinterpret_cast<share*>(memory.data());
  auto** hired = reinterpret_cast<helper**>(shares + threads);
  // The last unit may be short, so the last shares take the extra ones.
  const index_t each = plan.units / plan.threads, extra = plan.units % plan.threads;
  for (index_t k = 0, first = 0; k < plan.threads; first = shares[k++].last)
    new (shares + k) share{first, first + each + (k >= plan.threads - extra)};
  task work{body, context, plan.least, plan.divisor, shares, plan.threads};

  int count = 0;
  if (plan.threads > 1) {
    const pool& all = per_process<pool>();
    for (int k = 0; k < all.size && count + 1 < plan.threads; ++k)
      if (all.helpers[k].offer(work, count + 1, plan.brief)) hired[count++] = all.helpers + k;
  }
  claims own(work, 0);
  body(context, own);
  for (int k = 0; k < count; ++k) hired[k]->dismiss();
}

} // namespace ferry::detail::cpu
