#include "memory.hpp"

#include "state.hpp"

#include <cstdlib>
#include <cstring>

namespace stand_in {
namespace {

struct pinned_block {
  region* in;
  bool mapped;
};

/// By host address.
auto& pinned = *new std::map<const void*, pinned_block, std::greater<>>;

/// Regions are taken in turn, so that the addresses of a freed one stay invalid for long.
region& make_region(std::size_t size, bool on_host) {
  require(size > 0, "the size is 0");
  void* bytes = nullptr;
  if (size >> (offset_bits - 1) || posix_memalign(&bytes, region_alignment, size))
    throw failure{out_of_memory};
  static std::size_t next = 0;
  while (regions[next].size) next = (next + 1) % std::size(regions);
  region& made = regions[next];
  next = (next + 1) % std::size(regions);
  made = {static_cast<std::byte*>(bytes), size, current_context(), 0, on_host};
  fill_with_garbage(made.bytes, size);
  return made;
}

void free_region(region& old) {
  require(old.users == 0, "the memory is freed while work in a stream uses it");
  std::free(old.bytes);
  old = {};
}

const pinned_block* pinned_block_around(const void* at) {
  const auto found = pinned.lower_bound(at);
  if (found == pinned.end()) return nullptr;
  const region& in = *found->second.in;
  return at < in.bytes + in.size ? &found->second : nullptr;
}

/// A driver answers questions about any pointer, of any context.
const region& known_region(address at) {
  const region* in = region_near(at);
  if (in && translate(at, 1, in->context)) return *in;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (const pinned_block* block = pinned_block_around(reinterpret_cast<const void*>(at))) return *block->in;
  throw failure{invalid_value};
}

} // namespace

place on_the_device(address at, std::size_t size) {
  std::byte* bytes = translate(at, size, current_context());
  require(bytes, "the range is not within one allocation of the current context");
  return {region_near(at), bytes};
}

address allocate_for_module(std::size_t size) { return address_of(make_region(size, false)); }

place in_pinned_memory(const void* at, std::size_t size) {
  const pinned_block* block = pinned_block_around(at);
  require(block, "the host memory is not pinned");
  return on_the_device(address_of(*block->in) + (static_cast<const std::byte*>(at) - block->in->bytes), size);
}

STAND_IN_CALL(cuMemAlloc_v2, hipMalloc)(address* made, std::size_t size) {
  return enter(__func__, needs::context, [&] {
    device& owner = current_device();
    if (size > owner.memory - owner.used) throw failure{out_of_memory};
    *made = address_of(make_region(size, false));
    owner.used += size;
    ++driver().counts["allocations"];
    driver().counts["allocated_bytes"] += size;
  });
}

STAND_IN_CALL(cuMemFree_v2, hipFree)(address start) {
  return enter(__func__, needs::context, [&] {
    region& old = *on_the_device(start, 1).in;
    require(start == address_of(old) && !old.on_host, "the pointer is not the start of a device allocation");
    current_device().used -= old.size;
    --driver().counts["allocations"];
    driver().counts["allocated_bytes"] -= old.size;
    free_region(old);
  });
}

STAND_IN_CALL(cuMemAllocManaged, hipMallocManaged)(address*, std::size_t, unsigned) {
  return enter(__func__, needs::context, [] { require(false, "Ferry uses no managed memory"); });
}

STAND_IN_CALL(cuMemHostAlloc, hipHostMalloc)(void** made, std::size_t size, unsigned flags) {
  return enter(__func__, needs::context, [&] {
    constexpr unsigned portable = 1, mapped = 2, coherent = is_hip ? 0x40000000 : 0;
    require(!(flags & ~(portable | mapped | coherent)), "a flag is unknown");
    region& block = make_region(size, true);
    pinned[*made = block.bytes] = {&block, (flags & (mapped | coherent)) == (mapped | coherent)};
    ++driver().counts["pinned_allocations"];
  });
}

STAND_IN_CALL(cuMemFreeHost, hipHostFree)(void* start) {
  return enter(__func__, needs::context, [&] {
    region& old = *in_pinned_memory(start, 1).in;
    require(pinned.erase(start), "the pointer is not the start of a pinned allocation");
    --driver().counts["pinned_allocations"];
    free_region(old);
  });
}

STAND_IN_CALL(cuMemHostGetDevicePointer_v2, hipHostGetDevicePointer)(address* found, void* host,
                                                                     unsigned flags) {
  return enter(__func__, needs::context, [&] {
    const place at = in_pinned_memory(host, 1);
    require(flags == 0, "the flags must be 0");
    require(pinned_block_around(host)->mapped, "the memory is not mapped, or is not coherent");
    *found = address_of(*at.in) + (at.bytes - at.in->bytes);
  });
}

STAND_IN_CALL(cuPointerGetAttribute, hipPointerGetAttribute)(int* value, int attribute, address at) {
  return enter(__func__, needs::context, [&] {
    constexpr int memory_type = 2, device_ordinal = 9, host_type = hip_version == 5 ? 0 : 1;
    require(attribute == memory_type || attribute == device_ordinal, "the attribute is unknown");
    const region& in = known_region(at);
    *value = attribute == memory_type ? host_type + !in.on_host : context_at(in.context).ordinal;
  });
}

STAND_IN_CALL(cuMemGetAddressRange_v2, hipMemGetAddressRange)(address* start, std::size_t* size, address at) {
  return enter(__func__, needs::context, [&] {
    const region& in = known_region(at);
    *start = address_of(in);
    *size = in.size;
  });
}

// For tests that act as a user of the driver. These two do not wait for non-blocking streams.
STAND_IN_CALL(cuMemcpyHtoD_v2, hipMemcpyHtoD)(address to, const void* from, std::size_t size) {
  return enter(__func__, needs::context, [&] { std::memcpy(on_the_device(to, size).bytes, from, size); });
}

STAND_IN_CALL(cuMemcpyDtoH_v2, hipMemcpyDtoH)(void* to, address from, std::size_t size) {
  return enter(__func__, needs::context, [&] { std::memcpy(to, on_the_device(from, size).bytes, size); });
}

} // namespace stand_in
