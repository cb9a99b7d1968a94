#include "backends/cpu/executor.hpp"

#include "runtime/counters.hpp"
#include "runtime/item.hpp"
#include "runtime/settings.hpp"
#include "runtime/signal.hpp"
#include "runtime/trace.hpp"

#include <utility>

namespace ferry::detail::cpu {
namespace {

template <class Body>
bool run_as(host_item& item, Body body) {
  return run_on_host(item, [](void* context) { (*static_cast<Body*>(context))(); }, &body);
}

} // namespace

executor::executor(const command& launch, const variant& code, const bound_stage& stage)
    : launch_(launch), variant_(code), compiled_(code.compiled), program_(program_of(code)), stage_(stage),
      frames_(frame_header + compiled_.frame_size * compiled_.frame_capacity) {
  worker.closure = stage.closure;
  worker.in = nullptr;
  for (std::size_t axis = 0; axis < 3; ++axis) worker.extents[axis] = launch.extents[axis];
  worker.frames = frames_.data();
  worker.limit = launch.signal.limit_address();
  worker.border_items = 0;
  any_suspended() = 0;
  if (compiled_.frame_size > 0) std::memset(&resume_number(0), 0, sizeof(std::int32_t) * compiled_.step);
}

executor::~executor() {
  // One event for all of this thread's items, which may be millions.
  if (resuming_.count() > 0)
    add_to_trace(activity::resume, variant_.name, "cpu", 0, std::chrono::steady_clock::now() - resuming_,
                 resuming_);
  if (resumed_ > 0) totals.items_resumed.fetch_add(resumed_, std::memory_order_relaxed);
  if (compiled_.scalar_border && worker.border_items > 256 + launch_.count / 64)
    variant_.borders_too_wide = true;
}

bool executor::map(index_t first, index_t last, std::byte* out) {
  worker.out = out;
  worker.out_origin = worker.position = first;
  return run(first, last);
}

bool executor::map_and_fold(index_t first, index_t last, std::byte* out, std::byte* items, std::byte* steps) {
  worker.staging[0] = items;
  worker.staging[1] = steps;
  worker.staged = false;
  if (!map(first, last, out)) return false;
  if (worker.staged) program_.run(&worker, last, last); // the last item may have suspended
  return true;
}

bool executor::combine(const std::byte* in, std::byte* out, index_t pairs, index_t item) {
  combining_ = true;
  worker.in = in;
  worker.out = out;
  worker.out_origin = 0;
  worker.position = item;
  return run(0, pairs);
}

bool executor::run(index_t first, index_t last) {
  if (compiled_.on_host) return run_whole_items(first, last);
  while (first < last) {
    if (!combining_) worker.position = first;
    if (worker.position >= launch_.signal.limit()) return false;
    first = program_.run(&worker, first, last);
    if (std::exchange(any_suspended(), 0) != 0 && !finish_suspended()) return false;
  }
  return true;
}

bool executor::run_whole_items(index_t first, index_t last) {
  host_item item{launch_, stage_, combining_ ? worker.position : worker.item};
  index_t next = worker.item = first;
  if (item.number >= launch_.signal.limit()) return false;
  auto& exits = *reinterpret_cast<std::uint64_t*>(worker.frames + exit_count_offset);
  exits = 0;
  const bool returned = run_as(item, [&] { next = program_.run(&worker, first, last); });
  const bool reported = !returned || exits == 0 || report_exit(1, combining_ ? worker.position : first);
  resumed_ += exits;
  return reported && next == last;
}

/// In the order of the serial loop, so that an item may wait for a lower one.
bool executor::finish_suspended() {
  const auto now = [traced = tracing()] {
    return traced ? std::chrono::steady_clock::now().time_since_epoch() : std::chrono::nanoseconds();
  };
  resuming_ -= now();
  bool going = true;
  for (index_t slot = 0; slot < compiled_.step; ++slot) {
    if (resume_number(slot) == 0) continue;
    going = going && finish_item(slot);
    resume_number(slot) = 0;
  }
  resuming_ += now();
  return going;
}

bool executor::finish_item(index_t slot) {
  const index_t number = combining_ ? worker.position : worker.item + slot;
  if (number >= launch_.signal.limit()) return false;
  host_item item{launch_, stage_, number};
  std::int32_t exit = 0;
  const bool finished = run_as(item, [&] {
    do {
      exit = resume_number(slot);
      variant_.host_code.after(exit)(worker.frames, slot);
    } while (exit < 0 && resume_number(slot) != 0 && waiting_point(resume_number(slot)) == 0);
  });
  any_suspended() = 0;
  if (exit <= 0 || waiting_point(exit) != 0) return finished;
  const bool reported = !finished || report_exit(exit, number);
  ++resumed_;
  return finished && reported;
}

void executor::unwind_waiting(index_t slots) {
  const index_t past_every_limit = launch_.count;
  for (index_t slot = 0; slot < slots; ++slot) {
    host_item item{launch_, stage_, past_every_limit};
    // An item in a spin loop may pass each of its turns before it can unwind.
    for (std::size_t left = compiled_.groups.points.size();
         left > 0 && waiting_point(resume_number(slot)) != 0; --left)
      if (!run_as(item, [&] { variant_.host_code.after(resume_number(slot))(worker.frames, slot); })) break;
    resume_number(slot) = 0;
  }
}

/// Logs the first exit on this thread. Returns false if FERRY_STRICT makes the exit a failure.
bool executor::report_exit(std::int32_t resume_number, index_t item) {
  const settings& chosen = current_settings();
  const bool logged = resumed_ == 0 && chosen.logs(topic::exits), strict = chosen.strict == strictness::all;
  if (!logged && !strict) return true;
  const exit_point& exit = compiled_.exits[static_cast<std::size_t>(resume_number - 1)];
  const std::string text = exit.where + ": work item " + host_item{launch_, stage_, item}.position() +
                           " exits to the host: " + exit.cause;
  if (logged) log_line(text);
  if (strict) launch_.signal.fail(item, std::make_exception_ptr(device_error(text + " (FERRY_STRICT=all)")));
  return !strict;
}

} // namespace ferry::detail::cpu
