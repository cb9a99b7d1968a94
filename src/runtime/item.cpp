#include "runtime/item.hpp"

#include "runtime/signal.hpp"
#include "runtime/text.hpp"

#include <cxxabi.h>
#include <utility>

namespace ferry::detail {
namespace {

thread_local host_item* innermost = nullptr;

/// Unwinds an item that must stop. It is no std::exception, so that the item's own handlers let it pass.
struct stop_request {};

bool must_stop(const host_item& item) { return item.number >= item.launch.signal.limit(); }

} // namespace

std::string host_item::position() const {
  const kernel& work = launch.work;
  const index_t* groups = work.grouped ? launch.groups.end() - work.rank : work.extents;
  const index_t* size = launch.group_size.end() - work.rank;
  index_t indices[3], group = number / launch.items_of_group(), local = number % launch.items_of_group();
  for (int axis = work.rank - 1; axis >= 0; group /= groups[axis], local /= size[axis--])
    indices[axis] = group % groups[axis] * size[axis] + local % size[axis];
  return numbers_text(indices, launch.work.rank, "()");
}

bool run_on_host(host_item& item, void (*body)(void*), void* context) {
  host_item* const outer = std::exchange(innermost, &item);
  item.handled_outside = std::current_exception();
  item.uncaught_outside = std::uncaught_exceptions();
  volatile bool finished = false;
  if (_setjmp(item.end) == 0) {
    try {
      body(context);
      finished = true;
    } catch (...) {
      // The signal drops a `stop_request`, since that comes only from items at or past its limit.
      item.launch.signal.fail(item.number, std::current_exception());
    }
  } else {
    // The item may have ended inside a handler.
    while (std::current_exception() != item.handled_outside) abi::__cxa_end_catch();
  }
  innermost = outer;
  return finished;
}

host_item* current_item() { return innermost; }

void abandon_item() { _longjmp(innermost->end, 1); }

// Host code calls these while any launch is stopping.
extern "C" {

/// Stands where the item's code allows for an exception. A handler gets some time to end, since it may be
/// releasing what an exception has left, as those in the standard containers do.
FERRY_API void ferry_poll_and_unwind() {
  if (!must_stop(*innermost) || std::uncaught_exceptions() != innermost->uncaught_outside) return;
  if (std::current_exception() == innermost->handled_outside || innermost->launch.signal.overdue())
    throw stop_request();
}

/// Stands after a barrier from which nothing can unwind.
FERRY_API void ferry_poll_and_end() noexcept {
  if (must_stop(*innermost)) abandon_item();
}

/// Stands where nothing can unwind. The item gets some time to end, and to release what it holds.
FERRY_API void ferry_poll() noexcept {
  if (must_stop(*innermost) && ++innermost->polls % 16 == 0 && innermost->launch.signal.overdue())
    abandon_item();
}
}

} // namespace ferry::detail
