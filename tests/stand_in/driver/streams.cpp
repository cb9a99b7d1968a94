#include "streams.hpp"

#include "memory.hpp"

#include <cstring>
#include <memory>

namespace stand_in {
namespace {

struct stream {
  std::deque<operation> waiting;
  std::size_t submitted = 0, completed = 0;
  std::mutex running; ///< taken before the driver's
};

/// A place in a stream.
struct marker {
  std::shared_ptr<stream> in;
  std::size_t position = 0;
};

auto& streams = *new handle_table<std::shared_ptr<stream>>("streams");
auto& events = *new handle_table<marker>("events");

marker end_of(handle queue) { return {streams[queue], streams[queue]->submitted}; }

void perform(const operation& work, context& owner) {
  if (owner.lasting_error) return;
  try {
    if (const int planned = work.is_kernel ? count_call("kernel") : success) throw failure{planned};
    const on_device unlocked;
    work.run();
  } catch (const failure& fault) {
    if (!fault.text.empty()) report(fault.text);
    owner.lasting_error = fault.code;
  }
}

/// Runs the work before `goal`, and none after it.
void wait_for(const marker& goal) {
  if (!goal.in) return;
  stream& queue = *goal.in;
  context& owner = context_at(current_context());
  driver().mutex.unlock();
  const std::lock_guard lock(queue.running);
  driver().mutex.lock();
  for (; queue.completed < goal.position; ++queue.completed) {
    perform(queue.waiting.front(), owner);
    for (region* used : queue.waiting.front().uses) --used->users;
    queue.waiting.pop_front();
  }
  if (owner.lasting_error) throw failure{owner.lasting_error};
}

void enqueue_copy(handle queue, place to, place from, std::size_t size) {
  require(to.bytes + size <= from.bytes || from.bytes + size <= to.bytes, "the ranges overlap");
  enqueue(queue, {{to.in, from.in}, [=] { std::memcpy(to.bytes, from.bytes, size); }});
}

} // namespace

void enqueue(handle queue, operation work) {
  stream& to = *streams[queue];
  for (region* used : work.uses) ++used->users;
  to.waiting.push_back(std::move(work));
  ++to.submitted;
}

STAND_IN_CALL(cuStreamCreate, hipStreamCreateWithFlags)(handle* made, unsigned flags) {
  return enter(__func__, needs::context, [&] {
    require(flags == 1, "the stream would wait for the user's default stream");
    *made = streams.add(std::make_shared<stream>());
  });
}

STAND_IN_CALL(cuStreamSynchronize, hipStreamSynchronize)(handle queue) {
  return enter_wait(__func__, [&] { wait_for(end_of(queue)); });
}

STAND_IN_CALL(cuCtxSynchronize, hipDeviceSynchronize)() {
  return enter_wait(__func__, [&] {
    for (const std::shared_ptr<stream>& queue : streams.all()) wait_for({queue, queue->submitted});
  });
}

STAND_IN_CALL(cuStreamDestroy_v2, hipStreamDestroy)(handle queue) {
  return enter(__func__, needs::context, [&] {
    wait_for(end_of(queue));
    streams.remove(queue);
  });
}

STAND_IN_CALL(cuEventCreate, hipEventCreateWithFlags)(handle* made, unsigned flags) {
  return enter(__func__, needs::context, [&] {
    require(flags < 4, "a flag is unknown");
    *made = events.add({});
  });
}

STAND_IN_CALL(cuEventRecord, hipEventRecord)(handle event, handle queue) {
  return enter(__func__, needs::context, [&] { events[event] = end_of(queue); });
}

STAND_IN_CALL(cuEventSynchronize, hipEventSynchronize)(handle event) {
  return enter_wait(__func__, [&] { wait_for(marker(events[event])); });
}

STAND_IN_CALL(cuEventDestroy_v2, hipEventDestroy)(handle event) {
  return enter(__func__, needs::context, [&] { events.remove(event); });
}

STAND_IN_CALL(cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync)(address to, const void* from, std::size_t size,
                                                        handle queue) {
  return enter(__func__, needs::context, [&] {
    enqueue_copy(queue, on_the_device(to, size), in_pinned_memory(from, size), size);
    driver().counts["bytes_to_device"] += size;
  });
}

STAND_IN_CALL(cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync)(void* to, address from, std::size_t size,
                                                        handle queue) {
  return enter(__func__, needs::context, [&] {
    enqueue_copy(queue, in_pinned_memory(to, size), on_the_device(from, size), size);
    driver().counts["bytes_to_host"] += size;
  });
}

STAND_IN_CALL(cuMemcpyDtoDAsync_v2, hipMemcpyDtoDAsync)(address to, address from, std::size_t size,
                                                        handle queue) {
  return enter(__func__, needs::context,
               [&] { enqueue_copy(queue, on_the_device(to, size), on_the_device(from, size), size); });
}

STAND_IN_CALL(cuMemsetD8Async, hipMemsetD8Async)(address to, unsigned char value, std::size_t size,
                                                 handle queue) {
  return enter(__func__, needs::context, [&] {
    const place target = on_the_device(to, size);
    enqueue(queue, {{target.in}, [=] { std::memset(target.bytes, value, size); }});
  });
}

} // namespace stand_in
