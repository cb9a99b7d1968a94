#pragma once

#include <ferry/detail/export.hpp>

#include <chrono>
#include <utility>

namespace ferry {

namespace detail {
struct job_state;
}

/// Work that goes on while the caller does. The destructor waits, and prints an error that nobody collected.
class FERRY_API job {
public:
  job() = default;
  explicit job(detail::job_state* started) : state_(started) {}
  job(job&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  job& operator=(job other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  ~job();

  /// Waits for the end, and throws the work's error, once.
  void wait();

  /// The same, but gives false if the work is still going after `limit`.
  bool wait_for(std::chrono::duration<double> limit);

  bool done() const;

private:
  detail::job_state* state_ = nullptr;
};

} // namespace ferry
