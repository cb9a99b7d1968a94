// The timeline that FERRY_TRACE asks for, in the JSON that Perfetto reads.
#pragma once

#include <atomic>
#include <chrono>
#include <string>

namespace ferry::detail {

enum class activity { set_up, compile, allocate, copy, kernel, resume, free };

/// Set when the settings are read.
extern std::atomic<bool> trace_is_open;

inline bool tracing() { return trace_is_open.load(std::memory_order_relaxed); }

/// Throws `usage_error` if the file cannot be written. "%p" in its name stands for the process id.
void open_trace(const std::string& file);

/// An event on this thread's track.
void add_to_trace(activity kind, std::string_view name, std::string_view device, std::size_t bytes,
                  std::chrono::steady_clock::time_point start, std::chrono::nanoseconds length) noexcept;

/// An event that lasts as long as this does. So must its texts.
class trace_span {
public:
  trace_span(activity kind, const char* name, std::string_view device = {}, std::size_t bytes = 0)
      : kind_(kind), name_(tracing() ? name : nullptr), device_(device), bytes_(bytes) {
    if (name_) start_ = std::chrono::steady_clock::now();
  }
  trace_span(const trace_span&) = delete;
  ~trace_span() {
    if (name_) add_to_trace(kind_, name_, device_, bytes_, start_, std::chrono::steady_clock::now() - start_);
  }

private:
  activity kind_;
  const char* name_;
  std::string_view device_;
  std::size_t bytes_;
  std::chrono::steady_clock::time_point start_;
};

} // namespace ferry::detail
