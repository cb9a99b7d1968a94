// The threads of the CPU back end. oneTBB cannot meet the launch targets; docs/architecture.md has the
// figures.
#pragma once

#include <ferry/shape.hpp>

#include <atomic>

namespace ferry::detail::cpu {

struct unit_range {
  index_t first = 0, last = 0;
  explicit operator bool() const { return first < last; }
};

/// How `units` pieces of work are shared out.
struct schedule {
  index_t units;
  int threads;
  index_t least;      ///< the fewest units that a thread claims at once
  index_t divisor;    ///< it claims one part in this many of what is left of a share
  bool brief = false; ///< not worth waking a thread that sleeps
};

struct task;

/// One thread's source of work. Each thread has a share, the same from launch to launch, so that its data is
/// in its cache. It takes that share from the front, and then helps with the others, lowest first. So an
/// endless item never keeps a lower one from starting.
class claims {
public:
  claims(task& shared, int own) : task_(shared), share_(own) {}
  unit_range next();

private:
  task& task_;
  int share_;
  int helped_ = 0;
};

using task_body = void (*)(const void* context, claims& work) noexcept;

/// Runs `body` on the calling thread and on idle ones, and returns when all of them have returned.
void run_on_threads(const schedule& plan, task_body body, const void* context);

} // namespace ferry::detail::cpu
