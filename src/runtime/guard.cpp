#include "runtime/guard.hpp"

#include "runtime/backend.hpp"
#include "runtime/coherence.hpp"
#include "runtime/settings.hpp"

namespace ferry::detail {

guard::guard(storage* owner, const void* data, std::size_t bytes, bool writable, gpu_context* place)
    : array(share(owner)), range(array->range_of(data, bytes)), writes(writable), device(place) {
  const claim own(*array);
  settle_guards(*array);
  if (device) {
    send(*array, range, *device);
    start = address_on(*array, *device) + range.first;
    line.emplace(*device);
  } else {
    bring_home(*array, range, intent::read);
  }
  if (writes) mark_written(*array, range, device ? device->holder : host_holder);
  array->guards.push_back(this);
}

guard::~guard() {
  const claim own(*array);
  try {
    settle_guards(*array);
  } catch (const std::exception& problem) {
    log_line(std::string("the work on a native guard's stream failed: ") + problem.what());
  }
  std::erase(array->guards, this);
}

storage* ferry_open_guard(storage* owner, const void* data, std::size_t bytes, bool writes) {
  return new guard(owner, data, bytes, writes, nullptr);
}

native_view open_native(storage* owner, void* data, std::size_t bytes, device where, bool writes) {
  gpu_context* context = where.backend().context();
  const bool opaque = where.kind() == device_kind::opencl;
  if (bytes == 0) return {.opaque = opaque};
  auto* opened = new guard(owner, data, bytes, writes, context);
  if (!opened->line) return {data, 0, nullptr, opened};
  return {opened->start.buffer, opened->start.offset, (*opened->line)->stream->native(), opened, opaque};
}

} // namespace ferry::detail
