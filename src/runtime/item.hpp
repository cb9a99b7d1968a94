// The item that a thread is running as host code, for the checks and polls that it calls.
#pragma once

#include "runtime/backend.hpp"

#include <csetjmp>
#include <exception>
#include <string>

namespace ferry::detail {

struct host_item {
  host_item(const command& of, const bound_stage& running, const index_t& counter)
      : launch(of), stage(running), number(counter) {}

  const command& launch;
  const bound_stage& stage;
  const index_t& number; ///< in row-major order
  std::jmp_buf end;      ///< set by `run_on_host`
  unsigned polls = 0;
  std::exception_ptr handled_outside; ///< by the code around the launch
  int uncaught_outside = 0;           ///< likewise

  /// "(17, 4095)"
  std::string position() const;
};

/// Runs `body(context)` as `item`. An exception that leaves it becomes the item's failure.
/// Returns whether it ran to its end.
bool run_on_host(host_item& item, void (*body)(void*), void* context);

/// The innermost item on this thread, or null.
host_item* current_item();

/// Ends the current item at once, with no unwinding. Its failure, if any, has been recorded.
[[noreturn]] void abandon_item();

} // namespace ferry::detail
