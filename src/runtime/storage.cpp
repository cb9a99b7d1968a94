// Allocates, counts, fills and copies the elements of arrays.
#include "runtime/backend.hpp"
#include "runtime/process.hpp"
#include "runtime/text.hpp"

#include <ferry/detail/storage.hpp>
#include <ferry/error.hpp>

#include <algorithm>
#include <atomic>
#include <cstring>

namespace ferry::detail {

struct storage {
  memory_block block;
  std::atomic<std::int64_t> handles{1};
};

namespace {

/// Walks the contiguous runs of a layout in row-major order.
class run_cursor {
public:
  explicit run_cursor(const layout& elements) : elements_(elements), outer_(elements.rank - 1) {
    index_t run = elements.extents[outer_];
    while (outer_ > 0 && (elements.strides[outer_ - 1] == run || elements.extents[outer_ - 1] == 1))
      run *= elements.extents[--outer_];
    run_bytes = static_cast<std::size_t>(run) * elements.element_size;
    for (int axis = 0; axis < outer_; ++axis) runs *= static_cast<std::size_t>(elements.extents[axis]);
  }

  /// The address of byte `position` of the elements in row-major order.
  std::byte* at(std::size_t position) const {
    auto run = static_cast<index_t>(position / run_bytes);
    index_t offset = 0;
    for (int axis = outer_ - 1; axis >= 0; run /= elements_.extents[axis--])
      offset += run % elements_.extents[axis] * elements_.strides[axis];
    return static_cast<std::byte*>(elements_.data) +
           static_cast<std::size_t>(offset) * elements_.element_size + position % run_bytes;
  }

  std::size_t bytes() const { return runs * run_bytes; }

  std::size_t run_bytes;
  std::size_t runs = 1;

private:
  const layout& elements_;
  int outer_;
};

bool is_empty(const layout& elements) {
  return std::find(elements.extents, elements.extents + elements.rank, 0) != elements.extents + elements.rank;
}

} // namespace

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
  const index_t count = count_items("ferry::array", extents, rank);
  if (count == 0) return {nullptr, nullptr};
  const auto what = [&] {
    return numbers_text(extents, rank) + " elements of " + std::to_string(element_size) + " bytes";
  };
  index_t bytes = 0;
  if (__builtin_mul_overflow(count, element_size, &bytes))
    throw usage_error("ferry::array: the size is too large: " + what() + " pass 2^63 bytes");
  auto owner = std::make_unique<storage>();
  owner->block = host_backend().allocate(static_cast<std::size_t>(bytes), alignment, zeroed);
  if (!owner->block.data) throw device_error("ferry::array: there is not enough memory for " + what());
  return {owner->block.data, owner.release()};
}

storage* ferry_retain(storage* owner) noexcept {
  if (owner) owner->handles.fetch_add(1, std::memory_order_relaxed);
  return owner;
}

void ferry_release(storage* owner) noexcept {
  if (!owner) return;
  note_release(owner);
  if (owner->handles.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  note_acquire(owner);
  host_backend().release(owner->block);
  delete owner;
}

void fill(const layout& to, const void* value) {
  if (is_empty(to)) return;
  const run_cursor target(to);
  std::byte* pattern = target.at(0);
  std::memmove(pattern, value, to.element_size);
  // The pattern doubles until it would leave the first-level cache, and is then copied again and again.
  std::size_t ready = to.element_size;
  for (std::size_t done = ready, piece = 0; done < target.bytes(); done += piece) {
    piece = std::min(ready, target.run_bytes - done % target.run_bytes);
    std::memcpy(target.at(done), pattern, piece);
    if (done < target.run_bytes && ready < 8192) ready += piece;
  }
}

void copy(const layout& to, const layout& from) {
  if (is_empty(to)) return;
  const run_cursor target(to), source(from);
  const std::size_t bytes = target.bytes();
  if ((target.runs > 1 || source.runs > 1) && target.at(0) <= source.at(bytes - 1) &&
      source.at(0) <= target.at(bytes - 1)) {
    const index_t count = count_items("assign", to.extents, to.rank), stride = 1;
    const allocation spare = allocate(&count, 1, to.element_size, 1, false);
    const storage_ref owner(spare.owner);
    const layout between{spare.data, to.element_size, 1, &count, &stride};
    copy(between, from);
    copy(to, between);
    return;
  }
  queue& work = host_backend().default_queue();
  event last;
  for (std::size_t done = 0, piece = 0; done < bytes; done += piece) {
    piece = std::min(target.run_bytes - done % target.run_bytes, source.run_bytes - done % source.run_bytes);
    last = work.copy(target.at(done), source.at(done), piece);
  }
  work.wait(last);
}

} // namespace ferry::detail
