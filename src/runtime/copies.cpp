// Fills and copies the elements of arrays, on the side where they are.
#include "runtime/coherence.hpp"
#include "runtime/item.hpp"
#include "runtime/jobs.hpp"
#include "runtime/runs.hpp"
#include "runtime/section_kernel.hpp"

#include <ferry/start_copy.hpp>

#include <cstring>

namespace ferry::detail {
namespace {

bool is_away(const layout& elements) { return elements.owner && is_away(*elements.owner); }

array_storage& array_of(const layout& elements) { return static_cast<array_storage&>(*elements.owner); }

byte_range range_of(const layout& elements) {
  return array_of(elements).range_of(elements.data, run_cursor(elements).span());
}

bool is_dense(const layout& elements) { return run_cursor(elements).runs == 1; }

bool overlap(const layout& first, const layout& second) {
  const run_cursor a(first), b(second);
  return a.at(0) < b.at(0) + b.span() && b.at(0) < a.at(0) + a.span();
}

claim claim_both(const layout& first, const layout& second) {
  std::vector<storage_handle> both;
  both.push_back(share(first.owner));
  both.push_back(share(second.owner));
  return claim(std::move(both));
}

/// Whether the host may hold a reference to an element, which must go on showing its value. Wants the claim.
bool may_be_referenced(const layout& elements) {
  return !(__atomic_load_n(&elements.owner->state, __ATOMIC_RELAXED) & storage::unseen) &&
         !array_of(elements)
              .holders.where(range_of(elements), [](holder_set holders) { return holders == host_holder; })
              .empty();
}

void prepare_to_overwrite(const layout& to) {
  if (to.owner) bring_home(array_of(to), range_of(to), is_dense(to) ? intent::overwrite : intent::update);
}

void fill_on_host(const layout& to, const void* value) {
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

void fill_on_device(const layout& to, const std::byte* value, gpu_context& device) {
  const byte_range range = range_of(to);
  const device_address start = address_on(array_of(to), device) + range.first;
  const channel_lease line(device);
  if (std::count(value, value + to.element_size, *value) == std::ptrdiff_t(to.element_size)) {
    line->stream->fill(start, static_cast<std::uint8_t>(*value), range.size());
  } else {
    line->upload(start, value, to.element_size);
    for (std::size_t done = to.element_size; done < range.size(); done *= 2)
      line->stream->copy(start + done, start, std::min(done, range.size() - done));
  }
  line->stream->finish();
  mark_written(array_of(to), range, device.holder);
}

void copy_on_host(const layout& to, const layout& from) {
  const run_cursor target(to), source(from);
  const std::size_t bytes = target.bytes();
  if ((target.runs > 1 || source.runs > 1) && overlap(to, from)) {
    const index_t count = count_items("assign", to.extents, to.rank), stride = 1;
    const allocation spare = allocate(&count, 1, to.element_size, 1, false);
    const storage_ref owner(spare.owner);
    const layout between{spare.data, to.element_size, 1, &count, &stride};
    copy_on_host(between, from);
    copy_on_host(to, between);
    return;
  }
  for (std::size_t done = 0, piece = 0; done < bytes; done += piece) {
    piece = std::min(target.run_bytes - done % target.run_bytes, source.run_bytes - done % source.run_bytes);
    std::memmove(target.at(done), source.at(done), piece);
  }
}

/// Returns false if the device has no room.
bool copy_on_device(const layout& to, const layout& from, gpu_context& device) {
  const byte_range target = range_of(to);
  const bool overlapping = overlap(to, from);
  const device_block between = overlapping ? device.try_allocate(target.size()) : device_block();
  if ((overlapping && !between) || !try_mirror(array_of(to), device)) return false;
  device_address source = address_on(array_of(from), device) + range_of(from).first;
  const channel_lease line(device);
  if (overlapping) {
    line->stream->copy(between.address(), source, target.size());
    source = between.address();
  }
  line->stream->copy(address_on(array_of(to), device) + target.first, source, target.size());
  line->stream->finish();
  mark_written(array_of(to), target, device.holder);
  return true;
}

/// The caller has claimed both.
void copy_claimed(const layout& to, const layout& from) {
  for (const layout* side : {&to, &from})
    if (side->owner) settle_guards(array_of(*side));
  gpu_context* device = to.owner && from.owner && is_dense(to) && is_dense(from) && !may_be_referenced(to)

                            ? device_with_all(array_of(from), range_of(from))
                            : nullptr;
  if (!device || !copy_on_device(to, from, *device)) {
    if (from.owner) bring_home(array_of(from), range_of(from), intent::read);
    prepare_to_overwrite(to);
    copy_on_host(to, from);
  }
  if (to.owner) refresh_guards(array_of(to));
}

/// The device that has a section with gaps between its rows, which on the host would take the gaps along.
gpu_context* device_of_section(const layout& elements) {
  if (!is_away(elements) || is_dense(elements) || current_item()) return nullptr;
  const claim own(array_of(elements));
  const auto stale = [](holder_set holders) { return holders != host_holder; };
  return array_of(elements).holders.where(range_of(elements), stale).empty()
             ? nullptr
             : last_device(array_of(elements));
}

/// Returns false if the host should do it.
bool copy_section(const layout& to, const layout& from) {
  gpu_context* device = device_of_section(to);
  if (!device) device = device_of_section(from);
  if (!device || !to.owner) return false;
  if (const claim own(array_of(to)); may_be_referenced(to)) return false;
  if (!overlap(to, from)) return copy_by_kernel(to, from, *device);
  const index_t count = count_items("assign", to.extents, to.rank), stride = 1;
  const allocation spare = allocate(&count, 1, to.element_size, 1, false);
  const storage_ref owner(spare.owner);
  const layout between{spare.data, to.element_size, 1, &count, &stride, spare.owner};
  return copy_by_kernel(between, from, *device) && copy_by_kernel(to, between, *device);
}

/// A layout that outlives its handle.
struct kept_layout {
  explicit kept_layout(const layout& given) : kept(given) {
    std::copy_n(given.extents, given.rank, extents);
    std::copy_n(given.strides, given.rank, strides);
  }
  layout get() const { return {kept.data, kept.element_size, kept.rank, extents, strides, kept.owner}; }

  layout kept;
  index_t extents[max_rank]{}, strides[max_rank]{};
};

} // namespace

void fill(const layout& to, const void* value) {
  if (is_empty(to)) return;
  if (!is_away(to)) return fill_on_host(to, value);
  const auto* bytes = static_cast<const std::byte*>(value);
  const std::vector<std::byte> pattern(bytes, bytes + to.element_size); // it may be one of the elements
  const index_t none[max_rank] = {}, count = count_items("fill", to.extents, to.rank), each[] = {count, 1};
  if (copy_section(to, {const_cast<std::byte*>(pattern.data()), to.element_size, 2, each, none})) return;
  array_storage& array = array_of(to);
  const claim own(array);
  settle_guards(array);
  if (gpu_context* device = is_dense(to) && !may_be_referenced(to) ? last_device(array) : nullptr) {
    fill_on_device(to, pattern.data(), *device);
  } else {
    prepare_to_overwrite(to);
    fill_on_host(to, pattern.data());
  }
  refresh_guards(array);
}

void copy(const layout& to, const layout& from) {
  if (is_empty(to)) return;
  if (!is_away(to) && !is_away(from)) return copy_on_host(to, from);
  if (copy_section(to, from)) return;
  const claim both = claim_both(to, from);
  copy_claimed(to, from);
}

job start_copy(const layout& from, const layout& to) {
  if (is_empty(to) || current_item()) {
    copy(to, from);
    return {};
  }
  auto both = std::make_shared<claim>(claim_both(to, from));
  for (const storage_handle& array : both->arrays()) make_host_wait(*array);
  return start_job("start_copy", [both, target = kept_layout(to), source = kept_layout(from)] {
    const claim own = std::move(*both);
    const layout to = target.get();
    gpu_context* device = to.owner ? last_device(array_of(to)) : nullptr;
    copy_claimed(to, source.get());
    if (device) send(array_of(to), range_of(to), *device);
  });
}

void prefetch(const layout& elements, device where) {
  gpu_context* device = where.backend().context();
  if (is_empty(elements) || current_item()) return;
  array_storage& array = array_of(elements);
  const claim own(array);
  settle_guards(array);
  if (device)
    send(array, range_of(elements), *device);
  else
    bring_home(array, range_of(elements), intent::read);
}

} // namespace ferry::detail
