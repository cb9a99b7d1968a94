#include "backends/gpu/host_copy.hpp"

#include "common/gpu_code.hpp"

#include <algorithm>
#include <bit>

namespace ferry::detail::gpu {
namespace {

std::size_t lead_of(const std::byte* address) {
  return std::bit_cast<std::uintptr_t>(address) % gpu_alignment;
}

template <class Unit>
void write_changes(std::byte* to, const std::byte* before, const std::byte* after, std::size_t bytes) {
  for (std::size_t at = 0; at < bytes; at += sizeof(Unit))
    if (read_as<Unit>(before + at) != read_as<Unit>(after + at))
      std::memcpy(to + at, after + at, sizeof(Unit));
}

} // namespace

bool host_copy::absorb(const region& other) {
  if (other.begin >= end_) return false;
  end_ = std::max(end_, other.begin + other.size);
  return true;
}

void host_copy::send(channel& line, bool overwritten) {
  const auto bytes = static_cast<std::size_t>(end_ - begin_);
  block_ = line.context.allocate(lead_of(begin_) + bytes);
  if (overwritten_ = overwritten; overwritten) return;
  if (written_.empty()) return line.upload(address_of(begin_), begin_, bytes);
  // Changes are found against the very bytes that were sent.
  before_ = std::make_unique_for_overwrite<std::byte[]>(bytes);
  std::memcpy(before_.get(), begin_, bytes);
  line.upload(address_of(begin_), before_.get(), bytes);
}

device_address host_copy::address_of(const std::byte* host) const {
  return block_.address() + (lead_of(begin_) + static_cast<std::size_t>(host - begin_));
}

bool host_copy::fetch(channel& line) {
  for (written_part& part : written_) {
    const auto bytes = static_cast<std::size_t>(part.bytes.size);
    if (!overwritten_) part.after = std::make_unique_for_overwrite<std::byte[]>(bytes);
    line.download(overwritten_ ? const_cast<std::byte*>(part.bytes.begin) : part.after.get(),
                  address_of(part.bytes.begin), bytes);
  }
  return !written_.empty();
}

void host_copy::write_back() const {
  if (overwritten_) return;
  for (const written_part& part : written_) {
    const auto bytes = static_cast<std::size_t>(part.bytes.size);
    const int shift = std::countr_zero(part.grain | bytes | std::bit_cast<std::uintptr_t>(part.bytes.begin));
    constexpr decltype(&write_changes<char>) by_shift[] = {
        write_changes<std::uint8_t>, write_changes<std::uint16_t>, write_changes<std::uint32_t>,
        write_changes<std::uint64_t>};
    by_shift[shift](const_cast<std::byte*>(part.bytes.begin), before_.get() + (part.bytes.begin - begin_),
                    part.after.get(), bytes);
  }
}

} // namespace ferry::detail::gpu
