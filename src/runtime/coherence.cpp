#include "runtime/coherence.hpp"

#include "runtime/guard.hpp"
#include "runtime/settings.hpp"

#include <ferry/error.hpp>

#include <algorithm>
#include <unistd.h>

namespace ferry::detail {
namespace {

constinit std::atomic<bool> travelled{false};
constinit std::atomic<std::uint64_t> uses{0};

/// Indexing an array that is partly away takes about as long as moving this many bytes.
constexpr std::size_t bytes_per_slow_visit = 1024;

mirror* mirror_on(array_storage& array, const gpu_context& device) {
  const auto found = std::ranges::find(array.mirrors, &device, &mirror::device);
  return found == array.mirrors.end() ? nullptr : &*found;
}

byte_range whole(const array_storage& array) { return {0, array.bytes}; }

/// Copies to the host the stretches for which `wanted` holds.
template <class Wanted>
void fetch(array_storage& array, byte_range range, Wanted wanted) {
  for (const mirror& copy : array.mirrors) {
    const auto stale = array.holders.where(range, [&](holder_set holders) {
      return !(holders & host_holder) && (holders & copy.device->holder) && wanted(holders);
    });
    if (stale.empty()) continue;
    const channel_lease line(*copy.device);
    for (const auto& [bytes, holders] : stale)
      line->download(array.data + bytes.first, copy.start + bytes.first, bytes.size());
    line->stream->finish();
    for (const auto& [bytes, holders] : stale)
      array.holders.update(bytes, [](holder_set before) { return before | host_holder; });
  }
}

void evict(array_storage& array, gpu_context& device) {
  fetch(array, whole(array), [&](holder_set holders) { return holders == device.holder; });
  array.holders.update(whole(array), [&](holder_set holders) { return holders & ~device.holder; });
  std::erase_if(array.mirrors, [&](const mirror& copy) { return copy.device == &device; });
  if (current_settings().logs(topic::copies))
    log_line("evicted an array of " + std::to_string(array.bytes) + " bytes from " + device.id);
}

/// When the device last used the array, if it may evict it. The array is claimed, or cannot become so.
std::optional<std::uint64_t> idle_since(const array_storage& array, const gpu_context& device) {
  const auto copy = std::ranges::find(array.mirrors, &device, &mirror::device);
  if (copy == array.mirrors.end() || !copy->block ||
      std::ranges::count(array.guards, &device, &guard::device) > 0)
    return {};
  return copy->last_use;
}

} // namespace

bool arrays_travel() { return travelled.load(std::memory_order_relaxed); }

void make_host_wait(array_storage& array) {
  if (!arrays_travel()) travelled = true;
  if (!is_away(array)) __atomic_fetch_or(&array.state, storage::away, __ATOMIC_RELAXED);
}

bool try_mirror(array_storage& array, gpu_context& device) {
  make_host_wait(array);
  array.slow_visits = 0;
  mirror* copy = mirror_on(array, device);
  if (!copy) {
    const std::size_t lead = reinterpret_cast<std::uintptr_t>(array.data) % gpu_alignment;
    device_block block = device.try_allocate(lead + array.bytes);
    if (!block) return false;
    copy = &array.mirrors.emplace_back(&device, block.address() + lead, std::move(block));
  }
  copy->last_use = uses.fetch_add(1, std::memory_order_relaxed);
  return true;
}

void adopt_mirror(array_storage& array, gpu_context& device, device_address start) {
  make_host_wait(array);
  array.mirrors.push_back({&device, start, {}});
  mark_written(array, whole(array), device.holder);
}

device_address address_on(array_storage& array, gpu_context& device) {
  if (!try_mirror(array, device)) device.throw_full(array.bytes);
  return mirror_on(array, device)->start;
}

gpu_context* last_device(array_storage& array) {
  const mirror* latest = nullptr;
  for (const mirror& copy : array.mirrors)
    if (copy.device->usable() && (!latest || copy.last_use > latest->last_use) &&
        !array.holders.where(whole(array), [&](holder_set holders) { return holders & copy.device->holder; })
             .empty())
      latest = &copy;
  return latest ? latest->device : nullptr;
}

gpu_context* device_with_all(array_storage& array, byte_range range) {
  for (const mirror& copy : array.mirrors)
    if (copy.device->usable() &&
        array.holders.where(range, [&](holder_set holders) { return !(holders & copy.device->holder); })
            .empty())
      return copy.device;
  return nullptr;
}

void send(array_storage& array, byte_range range, channel& line) {
  const holder_set device = line.context.holder;
  const auto lacks = [device](holder_set holders) { return !(holders & device); };
  const device_address start = address_on(array, line.context);
  if (array.mirrors.size() > 1) fetch(array, range, lacks);
  for (const auto& [bytes, holders] : array.holders.where(range, lacks)) {
    line.upload(start + bytes.first, array.data + bytes.first, bytes.size());
    array.holders.update(bytes, [device](holder_set before) { return before | device; });
  }
}

void send(array_storage& array, byte_range range, gpu_context& device) {
  const channel_lease line(device);
  try {
    send(array, range, *line);
    line->stream->finish();
  } catch (...) {
    forget_spare_copy(array, range, device);
    throw;
  }
}

void bring_home(array_storage& array, byte_range range, intent wanted) {
  if (wanted != intent::overwrite) fetch(array, range, [](holder_set) { return true; });
  if (wanted != intent::read) mark_written(array, range, host_holder);
}

void mark_written(array_storage& array, byte_range range, holder_set writer) {
  array.holders.update(range, [writer](holder_set) { return writer; });
}

void forget_spare_copy(array_storage& array, byte_range range, const gpu_context& device) {
  array.holders.update(range, [&](holder_set holders) {
    return holders == device.holder ? holders : holders & ~device.holder;
  });
}

void settle_guards(array_storage& array) {
  for (const guard* open : array.guards) {
    if (open->line) (*open->line)->stream->finish();
    const holder_set place = open->device ? open->device->holder : host_holder;
    if (open->writes)
      array.holders.update(open->range,
                           [place](holder_set holders) { return holders & place ? place : holders; });
  }
}

void refresh_guards(array_storage& array) {
  for (const guard* open : array.guards)
    if (open->device)
      send(array, open->range, *open->device);
    else
      bring_home(array, open->range, intent::read);
}

bool evict_idle_array(gpu_context& device) {
  std::optional<std::uint64_t> oldest;
  const std::vector<storage_handle> older = storages_where([&](const array_storage& array) {
    const std::optional<std::uint64_t> since = array.claimed ? std::nullopt : idle_since(array, device);
    if (!since || (oldest && oldest < since)) return false;
    oldest = since;
    return true;
  });
  if (older.empty()) return false;
  // If another thread has taken it since, the caller will ask again.
  if (const std::optional<claim> own = claim::attempt(*older.back());
      own && idle_since(*older.back(), device))
    evict(*older.back(), device);
  return true;
}

void evacuate_devices() noexcept {
  if (!arrays_travel()) return;
  auto room = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) / 2 * sysconf(_SC_PAGESIZE));
  for (const storage_handle& array : storages_where([](const array_storage& any) { return is_away(any); })) {
    const std::optional<claim> own = claim::attempt(*array);
    if (!own || array->bytes > room) continue;
    room -= array->bytes;
    try {
      settle_guards(*array);
      for (std::size_t k = array->mirrors.size(); k-- > 0;)
        if (gpu_context& device = *array->mirrors[k].device; device.usable() && idle_since(*array, device))
          evict(*array, device);
      if (std::ranges::all_of(array->mirrors, &gpu_context::usable, &mirror::device))
        bring_home(*array, whole(*array), intent::read);
    } catch (const error&) { // NOLINT(bugprone-empty-catch): whoever reads the array will be told
    }
  }
}

void return_to_owner(array_storage& array) noexcept try {
  if (array.borrowed())
    bring_home(array, whole(array), intent::read);
  else if (!array.mirrors.front().block)
    send(array, whole(array), *array.mirrors.front().device);
} catch (const std::exception& problem) {
  log_line(std::string("the values of a borrowed or adopted array are lost: ") + problem.what());
}

void ferry_bring_home(storage* owner, const void* data, std::size_t bytes, intent wanted) {
  auto& array = static_cast<array_storage&>(*owner);
  if (!(__atomic_fetch_and(&array.state, ~storage::unseen, __ATOMIC_ACQUIRE) & storage::away)) return;
  const claim own(array);
  settle_guards(array);
  const bool all = wanted == intent::update && ++array.slow_visits > 64 + array.bytes / bytes_per_slow_visit;
  bring_home(array, all ? whole(array) : array.range_of(data, bytes), wanted);
}

void bring_address_home(const void* first, std::size_t bytes, intent wanted) {
  const auto *begin = static_cast<const std::byte*>(first), *end = begin + bytes;
  while (const storage_handle array = begin < end ? find_storage(begin, end - begin) : nullptr) {
    begin = array->data + array->bytes;
    if (!is_away(*array)) continue;
    const claim own(*array);
    settle_guards(*array);
    bring_home(*array, array->range_of(first, bytes), wanted);
  }
}

void bring_captures_home(const stage& code, const void* closure, const compile_result& compiled) {
  const memory_use& use = compiled.use;
  const auto bring = [&](std::uint32_t capture) {
    const region held = region_of(code.captures, capture, closure);
    const bool writes = use.writes_anything || std::ranges::count(use.written, capture) > 0;
    bring_address_home(held.begin, static_cast<std::size_t>(held.size),
                       writes ? intent::update : intent::read);
  };
  if (!use.reads_anything) {
    std::ranges::for_each(compiled.guards.used, bring);
    return;
  }
  for (std::uint32_t capture = 0; capture < code.capture_count; ++capture) bring(capture);
  // Plain pointers may lead into borrowed memory.
  for (const storage_handle& array : borrowed_storages())
    bring_address_home(array->data, array->bytes, use.writes_anything ? intent::update : intent::read);
}

} // namespace ferry::detail
