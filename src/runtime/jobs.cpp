#include "runtime/jobs.hpp"

#include "runtime/process.hpp"
#include "runtime/settings.hpp"

#include <future>

namespace ferry {

struct detail::job_state {
  const char* operation;
  std::future<void> end; ///< no longer valid once its result is collected
};

job detail::start_job(const char* operation, std::function<void()> work) {
  const auto task = std::make_shared<std::packaged_task<void()>>(std::move(work));
  auto state = std::make_unique<job_state>(operation, task->get_future());
  start_thread("ferry job", [task] { (*task)(); });
  return job(state.release());
}

job::~job() {
  const std::unique_ptr<detail::job_state> own(state_);
  try {
    wait();
  } catch (const std::exception& problem) {
    detail::log_line(std::string(own->operation) + " failed, and nobody waited for it: " + problem.what());
  }
}

void job::wait() {
  if (state_ && state_->end.valid()) state_->end.get();
}

bool job::wait_for(std::chrono::duration<double> limit) {
  // A longer wait would overflow the clock.
  if (!done() && limit < std::chrono::years(100) && state_->end.wait_for(limit) != std::future_status::ready)
    return false;
  wait();
  return true;
}

bool job::done() const {
  return !state_ || !state_->end.valid() ||
         state_->end.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

} // namespace ferry
