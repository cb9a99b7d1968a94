#include "runtime/storage.hpp"

#include "runtime/backend.hpp"
#include "runtime/coherence.hpp"
#include "runtime/process.hpp"
#include "runtime/text.hpp"
#include "runtime/trace.hpp"

#include <ferry/error.hpp>

#include <algorithm>

namespace ferry::detail {
namespace {

/// By their ends. Guarded by `storage_mutex`.
std::map<const std::byte*, array_storage*>& all_arrays() {
  static auto* const once = new std::map<const std::byte*, array_storage*>;
  return *once;
}

constinit std::atomic<std::size_t> borrowed_count{0};

/// Null if its last handle has gone.
storage_handle share_if_alive(array_storage& array) {
  for (std::int64_t count = array.handles.load(std::memory_order_relaxed); count > 0;)
    if (array.handles.compare_exchange_weak(count, count + 1)) return storage_handle(&array);
  return {};
}

std::string elements_text(const index_t* extents, int rank, std::size_t element_size) {
  return numbers_text(extents, rank) + " elements of " + std::to_string(element_size) + " bytes";
}

std::size_t count_bytes(const char* operation, const index_t* extents, int rank, std::size_t element_size) {
  index_t bytes = 0;
  if (__builtin_mul_overflow(count_items(operation, extents, rank), element_size, &bytes))
    throw usage_error(std::string(operation) + ": the size is too large: " +
                      elements_text(extents, rank, element_size) + " pass 2^63 bytes");
  return static_cast<std::size_t>(bytes);
}

} // namespace

array_storage::array_storage(std::byte* elements, std::size_t size, memory_block own)
    : data(elements), bytes(size), block(own) {
  const std::lock_guard lock(storage_mutex());
  all_arrays().emplace(data + bytes, this);
  if (borrowed()) ++borrowed_count;
}

array_storage::~array_storage() {
  {
    const std::lock_guard lock(storage_mutex());
    all_arrays().erase(data + bytes);
    if (borrowed()) --borrowed_count;
  }
  if (!mirrors.empty()) return_to_owner(*this);
  if (borrowed()) return;
  const trace_span span(activity::free, "an array", "cpu", bytes);
  release_memory(block);
}

byte_range array_storage::range_of(const void* first, std::size_t size) const {
  const std::ptrdiff_t offset = static_cast<const std::byte*>(first) - data, limit = std::ptrdiff_t(bytes);
  return {std::size_t(std::clamp<std::ptrdiff_t>(offset, 0, limit)),
          std::size_t(std::clamp<std::ptrdiff_t>(offset + std::ptrdiff_t(size), 0, limit))};
}

storage_handle find_storage(const void* first, std::size_t bytes) {
  const auto* begin = static_cast<const std::byte*>(first);
  const std::lock_guard lock(storage_mutex());
  const auto next = all_arrays().upper_bound(begin);
  return next != all_arrays().end() && next->second->data < begin + bytes ? share_if_alive(*next->second)
                                                                          : nullptr;
}

storage_handle storage_behind(std::uintptr_t pointer) {
  const auto* address = std::bit_cast<const std::byte*>(pointer);
  const std::lock_guard lock(storage_mutex());
  const auto next = all_arrays().lower_bound(address);
  if (next == all_arrays().end() || address < next->second->data) return {};
  // Where borrowed memory ends, more of the user's may start.
  return address == next->first && next->second->borrowed() ? nullptr : share_if_alive(*next->second);
}

std::vector<storage_handle> storages_where(const std::function<bool(const array_storage&)>& test) {
  std::vector<storage_handle> found;
  const std::lock_guard lock(storage_mutex());
  for (const auto& [end, array] : all_arrays())
    if (storage_handle alive = array->handles > 0 && test(*array) ? share_if_alive(*array) : nullptr)
      found.push_back(std::move(alive));
  return found;
}

std::vector<storage_handle> borrowed_storages() {
  return borrowed_count > 0 ? storages_where(&array_storage::borrowed) : std::vector<storage_handle>();
}

claim::claim(std::vector<storage_handle> arrays) : arrays_(std::move(arrays)) {
  std::erase(arrays_, nullptr);
  std::ranges::sort(arrays_);
  arrays_.erase(std::unique(arrays_.begin(), arrays_.end()), arrays_.end());
  while (array_storage* busy = take_all()) busy->claimed.wait(true);
}

claim::claim(array_storage& array) {
  arrays_.push_back(share(&array));
  while (take_all()) array.claimed.wait(true);
}

std::optional<claim> claim::attempt(array_storage& array) {
  claim made;
  made.arrays_.push_back(share(&array));
  if (!made.take_all()) return made;
  made.arrays_.clear();
  return {};
}

/// Returns one that is in the way, or null once it has them all.
array_storage* claim::take_all() {
  if (arrays_.empty()) return nullptr;
  const std::lock_guard lock(storage_mutex());
  for (const storage_handle& array : arrays_)
    if (array->claimed.load(std::memory_order_acquire)) return array.get();
  for (const storage_handle& array : arrays_) {
    array->claimed.store(true, std::memory_order_relaxed);
    note_acquire(&array->claimed);
  }
  return nullptr;
}

claim::~claim() {
  for (const storage_handle& array : arrays_) {
    note_release(&array->claimed);
    note_release(&array->state);
    if (array->holders.all_on_host_only())
      __atomic_fetch_and(&array->state, ~storage::away, __ATOMIC_RELEASE);
    else
      make_host_wait(*array);
    array->claimed = false;
    array->claimed.notify_all();
  }
}

index_t count_items(const char* operation, const index_t* extents, int rank) {
  index_t count = 1;
  bool negative = false, overflow = false, empty = false;
  for (int axis = 0; axis < rank; ++axis) {
    negative |= extents[axis] < 0;
    empty |= extents[axis] == 0;
    overflow |= __builtin_mul_overflow(count, extents[axis], &count);
  }
  if (negative)
    throw usage_error(std::string(operation) + ": the size " + numbers_text(extents, rank) + " is negative");
  if (empty) return 0;
  if (overflow || count > index_t(1) << 62)
    throw usage_error(std::string(operation) + ": the size " + numbers_text(extents, rank) +
                      " is too large; the limit is 2^62 in all");
  return count;
}

allocation allocate(const index_t* extents, int rank, std::size_t element_size, std::size_t alignment,
                    bool zeroed) {
  const std::size_t bytes = count_bytes("ferry::array", extents, rank, element_size);
  if (bytes == 0) return {nullptr, nullptr};

  const trace_span span(activity::allocate, "an array", "cpu", bytes);
  const memory_block block = allocate_memory(bytes, alignment, zeroed);
  if (!block.data)
    throw device_error("ferry::array: there is not enough memory for " +
                       elements_text(extents, rank, element_size));
  return {block.data, new array_storage(static_cast<std::byte*>(block.data), bytes, block)};
}

allocation borrow(void* data, const index_t* extents, int rank, std::size_t element_size) {
  const std::size_t bytes = count_bytes("borrow", extents, rank, element_size);
  if (bytes == 0) return {nullptr, nullptr};
  if (!data) throw usage_error("borrow: the pointer is null");
  const std::lock_guard lock(process_mutex()); // two threads may borrow the same memory
  storage_handle known = find_storage(data, bytes);
  if (!known) return {data, new array_storage(static_cast<std::byte*>(data), bytes, {})};
  if (known->range_of(data, bytes).size() < bytes)
    throw usage_error(
        "borrow: a part of this memory is in an array already. Borrow all of it once, and slice that");
  return {data, known.release()};
}

allocation adopt(device owner, void* buffer, const index_t* extents, int rank, std::size_t element_size,
                 std::size_t alignment) {
  const std::size_t bytes = count_bytes("adopt", extents, rank, element_size);
  gpu_context* context = owner.backend().context();
  if (bytes == 0) return {nullptr, nullptr};
  if (!buffer) throw usage_error("adopt: the pointer is null");
  if (!context) return borrow(buffer, extents, rank, element_size);
  const bool opaque = owner.kind() == device_kind::opencl;
  const std::size_t lead = opaque ? 0 : reinterpret_cast<std::uintptr_t>(buffer) % gpu_alignment;
  if (lead % alignment != 0) throw usage_error("adopt: the pointer is not aligned for its type");
  try {
    context->driver.check_foreign(buffer, bytes);
  } catch (const usage_error& problem) {
    throw usage_error(std::string("adopt: ") + problem.what());
  }
  // The host's side gives the array its addresses, and takes no memory until it is used.
  const memory_block block = allocate_memory(bytes + lead, alignment, false);
  if (!block.data)
    throw device_error("adopt: there is not enough memory for " + elements_text(extents, rank, element_size));
  storage_handle made(new array_storage(static_cast<std::byte*>(block.data) + lead, bytes, block));
  const claim own(*made);
  adopt_mirror(*made, *context, {buffer});
  return {made->data, made.release()};
}

storage* ferry_retain(storage* owner) noexcept {
  if (owner) static_cast<counted*>(owner)->handles.fetch_add(1, std::memory_order_relaxed);
  return owner;
}

void ferry_release(storage* owner) noexcept {
  if (!owner) return;
  note_release(owner);
  if (static_cast<counted*>(owner)->handles.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  note_acquire(owner);
  delete static_cast<counted*>(owner);
}

} // namespace ferry::detail
