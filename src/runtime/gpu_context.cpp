#include "runtime/gpu_context.hpp"

#include "runtime/coherence.hpp"
#include "runtime/counters.hpp"
#include "runtime/process.hpp"
#include "runtime/settings.hpp"
#include "runtime/trace.hpp"

#include <ferry/error.hpp>

#include <bit>
#include <cstring>

namespace ferry::detail {
namespace {

constexpr std::size_t zero_stretch = 256 << 10;

/// Libraries that share the device need memory too.
constexpr std::size_t pooled_fraction = 4;

/// At most an eighth more, so that blocks of nearly one size serve each other.
std::size_t size_class(std::size_t bytes) {
  const std::size_t unit = std::clamp<std::size_t>(std::bit_floor(bytes) / 8, 512, 2 << 20);
  return (bytes + unit - 1) / unit * unit;
}

bool is_zero(const std::byte* data, std::size_t bytes) {
  return data[0] == std::byte() && std::memcmp(data, data + 1, bytes - 1) == 0;
}

void log_copy(std::size_t bytes, const char* direction, const std::string& device) {
  if (bytes > 0 && current_settings().logs(topic::copies))
    log_line("copied " + std::to_string(bytes) + " bytes " + direction + " " + device);
}

} // namespace

device_block& device_block::operator=(device_block&& other) noexcept {
  std::swap(owner_, other.owner_);
  std::swap(buffer_, other.buffer_);
  std::swap(bytes_, other.bytes_);
  return *this;
}

device_block::~device_block() {
  if (buffer_) owner_->recycle(buffer_, bytes_);
}

void channel::upload(device_address to, const std::byte* from, std::size_t bytes) {
  const trace_span span(activity::copy, "to the device", context.id, bytes);
  const auto zero_at = [&](std::size_t at) { return is_zero(from + at, std::min(zero_stretch, bytes - at)); };
  std::size_t sent = 0;
  bool zero = zero_at(0);
  for (std::size_t first = 0, last = 0; first < bytes; first = last, zero = !zero) {
    do last = std::min(bytes, last + zero_stretch);
    while (last < bytes && zero_at(last) == zero);
    if (zero) {
      stream->fill(to + first, 0, last - first);
    } else {
      stream->upload(to + first, from + first, last - first);
      sent += last - first;
    }
  }
  if (tracing()) stream->finish();
  totals.bytes_to_device += sent;
  log_copy(sent, "to", context.id);
}

void channel::download(std::byte* to, device_address from, std::size_t bytes) {
  const trace_span span(activity::copy, "to the host", context.id, bytes);
  download_after_kernel(to, from, bytes);
  if (tracing()) stream->finish();
}

void channel::download_after_kernel(std::byte* to, device_address from, std::size_t bytes) {
  stream->download(to, from, bytes);
  totals.bytes_to_host += bytes;
  log_copy(bytes, "from", context.id);
}

channel_lease::channel_lease(gpu_context& context) {
  context.require_usable();
  {
    const std::lock_guard lock(context.mutex_);
    if (!context.idle_channels_.empty()) {
      held_ = std::move(context.idle_channels_.back());
      context.idle_channels_.pop_back();
      return;
    }
  }
  const trace_span span(activity::set_up, "a stream", context.id);
  held_ = std::make_unique<channel>(context, context.driver.make_stream());
  watch_for_exit();
}

channel_lease::~channel_lease() {
  gpu_context& context = held_->context;
  if (!context.usable()) {
    std::ignore = held_.release();
    return;
  }
  if (std::uncaught_exceptions() > exceptions_) abandon();
  const std::lock_guard lock(context.mutex_);
  context.idle_channels_.push_back(std::move(held_));
}

void channel_lease::abandon() const noexcept {
  held_->status_is_clear = false;
  held_->init_bytes.clear();
  try {
    held_->stream->finish();
  } catch (const error&) { // NOLINT(bugprone-empty-catch): the first error is on its way to the caller
  }
}

gpu_context::gpu_context(gpu_device& device, std::string name, holder_set bit)
    : driver(device), id(std::move(name)), holder(bit), generation_(fork_generation()) {}

bool gpu_context::usable() const { return generation_ == fork_generation(); }

void gpu_context::require_usable() const {
  if (!usable())
    throw device_error(id + " cannot be used after fork, and nor can the values that only it has. Call "
                            "read() on those arrays before forking");
}

device_block gpu_context::try_allocate(std::size_t bytes) {
  require_usable();
  const gpu_description& limits = driver.describe();
  if (bytes > limits.max_allocation) return {};
  const std::size_t size = std::min(size_class(bytes), limits.max_allocation);
  do {
    if (const std::lock_guard lock(mutex_); const auto kept = pool_.extract(size)) {
      pooled_bytes_ -= size;
      return {*this, kept.mapped(), size};
    }
    const trace_span span(activity::allocate, "device memory", id, size);
    if (void* buffer = driver.allocate(size)) return {*this, buffer, size};
  } while (empty_pool() || evict_idle_array(*this));
  return {};
}

device_block gpu_context::allocate(std::size_t bytes) {
  device_block block = try_allocate(bytes);
  if (!block) throw_full(bytes);
  return block;
}

void gpu_context::throw_full(std::size_t bytes) const {
  const gpu_description& limits = driver.describe();
  throw device_full(id + ": there is not enough memory for " + std::to_string(bytes) +
                    " more bytes. The device has " + std::to_string(limits.memory) + ", and at most " +
                    std::to_string(limits.max_allocation) + " for one array");
}

void gpu_context::recycle(void* buffer, std::size_t bytes) noexcept {
  if (!usable()) return;
  if (const std::lock_guard lock(mutex_);
      pooled_bytes_ + bytes <= driver.describe().memory / pooled_fraction) {
    pool_.emplace(bytes, buffer);
    pooled_bytes_ += bytes;
    return;
  }
  release(buffer, bytes);
}

void gpu_context::release(void* buffer, std::size_t bytes) noexcept {
  const trace_span span(activity::free, "device memory", id, bytes);
  driver.release(buffer);
}

bool gpu_context::empty_pool() {
  std::unique_lock lock(mutex_);
  const auto freed = std::exchange(pool_, {});
  pooled_bytes_ = 0;
  lock.unlock();
  for (const auto& [bytes, buffer] : freed) release(buffer, bytes);
  return !freed.empty();
}

} // namespace ferry::detail
