// Makes a kernel's data, and compares its launch with the host loop.
#include "dice.hpp"
#include "harness.hpp"

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <set>
#include <sstream>

namespace fuzz {
namespace {

/// Over all opaque calls, so that one that is lost or repeated shows.
std::atomic<u64> call_checksum;

struct field {
  bool real;
  std::size_t offset, size;
};

struct element_layout {
  explicit element_layout(const char* types) {
    std::size_t alignment = 1;
    const auto align = [&](std::size_t to) { size = (size + to - 1) / to * to; };
    std::istringstream words(types);
    for (std::string type; words >> type;) {
      const std::size_t bytes = std::stoul(type.substr(1)) / 8;
      align(bytes);
      fields.push_back({type[0] == 'f', size, bytes});
      size += bytes;
      alignment = std::max(alignment, bytes);
    }
    align(alignment);
  }

  std::vector<field> fields;
  std::size_t size = 0;
};

u64 random_integer(dice& roll, std::size_t size) {
  if (roll.percent(45)) return roll.between(-4, 20);
  if (roll.percent(80)) return roll.bits();
  const u64 power = u64(1) << (roll.percent(60) ? size * 8 - 1 : roll.below(size * 8));
  return power + roll.between(-1, 1);
}

double random_real(dice& roll) {
  if (roll.percent(3))
    return roll.one_of<double>({0.0, -0.0, INFINITY, -INFINITY, NAN, 1e-40, 3e9, -1e19, 1e30});
  return roll.percent(40) ? roll.between(-16, 40) / 2.0 : roll.between(-100000, 300000) / 997.0;
}

u64 random_bits(dice& roll, const field& of) {
  if (!of.real) return random_integer(roll, of.size);
  const double real = random_real(roll);
  return of.size == 4 ? std::bit_cast<u32>(static_cast<float>(real)) : std::bit_cast<u64>(real);
}

/// All NaNs give the same bits.
u64 bits_at(const char* element, const field& of) {
  u64 bits = 0;
  std::memcpy(&bits, element + of.offset, of.size);
  const bool nan = of.real && (of.size == 4 ? std::isnan(std::bit_cast<float>(static_cast<u32>(bits)))
                                            : std::isnan(std::bit_cast<double>(bits)));
  return nan ? ~u64(0) : bits;
}

/// What `work` throws, or nothing.
template <class F>
std::string failure_of(const F& work) {
  try {
    work();
    return "";
  } catch (const thrown& caught) {
    return "thrown{" + std::to_string(caught.item) + ", " + std::to_string(caught.value) + "}";
  } catch (const ferry::bounds_error& caught) {
    // Only a launch knows the name of the array.
    std::string message = caught.what();
    const std::size_t name = message.find(" of ", message.find(" of dimension") + 1);
    return name == std::string::npos ? message : message.erase(name, message.find(", in work item") - name);
  }
}

} // namespace

trial::trial(u64 seed, std::array<int, 3> size)
    : d(size[0]), h(size[1]), w(size[2]), n(d * h * w), seed_(dice(seed).bits() + n) {
  dice roll(seed_);
  m = roll.between(1, 9);
  r = roll.between(0, 3);
}

void trial::fill(const memory& target) const {
  u64 seed = seed_;
  for (const char* letter = target.name; *letter; ++letter) seed = dice(seed + *letter).bits();
  dice roll(seed);
  const element_layout layout(target.layout);
  // Runs of equal elements give full and empty masks.
  const int repeats = roll.one_of({0, 0, 0, 95});
  char* element = static_cast<char*>(target.data);
  for (i64 k = 0; k < target.count; ++k, element += layout.size) {
    if (k > 0 && roll.percent(repeats)) {
      std::memcpy(element, element - layout.size, layout.size);
      continue;
    }
    for (const field& each : layout.fields) {
      const u64 bits = random_bits(roll, each);
      std::memcpy(element + each.offset, &bits, each.size);
    }
  }
}

void trial::watch(const memory& target) {
  fill(target);
  watched_.push_back(target);
}

ferry::array<i32> trial::permutation(i64 count) const {
  std::vector<i32> order(count);
  std::iota(order.begin(), order.end(), 0);
  dice roll(seed_);
  for (i64 k = 1; k < count; ++k) std::swap(order[k], order[roll.below(k + 1)]);
  return ferry::array<i32>(order);
}

trial::snapshot trial::save() const {
  snapshot copies;
  for (const memory& each : watched_)
    copies.emplace_back(static_cast<const char*>(each.data), each.count * element_layout(each.layout).size);
  return copies;
}

std::string trial::position(int rank) const {
  if (rank == 1) return std::to_string(item_);
  return "(" + (rank == 3 ? std::to_string(item_ / w / h) + ", " : "") + std::to_string(item_ / w % h) +
         ", " + std::to_string(item_ % w) + ")";
}

void trial::compare(int rank, action on_host, action in_ferry) {
  const snapshot before = save();
  call_checksum = 0;
  std::string expected_failure = failure_of([&] {
    for (item_ = 0; item_ < n; ++item_) on_host();
  });
  if (std::getenv("FUZZ_HOST_ONLY")) return;
  if (!expected_failure.empty() && !expected_failure.starts_with("thrown"))
    expected_failure += ", in work item " + position(rank);
  const u64 expected_checksum = call_checksum.exchange(0);
  const snapshot expected = save();
  for (std::size_t k = 0; k < watched_.size(); ++k)
    before[k].copy(static_cast<char*>(watched_[k].data), before[k].size());

  const u64 fallbacks = ferry::stats().host_fallbacks;
  if (const std::string failure = failure_of(in_ferry); failure != expected_failure)
    throw mismatch{"exception",
                   "the launch threw '" + failure + "', and the host loop '" + expected_failure + "'"};
  compare_memory(before, expected, expected_failure.empty());
  // A kernel that has moved stays on the CPU for its next few launches.
  static std::set<decltype(action::call)> have_exited;
  if (expected_checksum != 0) have_exited.insert(in_ferry.call);
  if (ferry::stats().host_fallbacks != fallbacks && !have_exited.contains(in_ferry.call))
    throw mismatch{"fallback", "the launch moved to the CPU, though no item made an opaque call"};
  if (expected_failure.empty() && call_checksum != expected_checksum)
    throw mismatch{"calls", "an opaque call was lost, repeated or given another value"};
}

/// Items above a failing one may have run in part, so then only what the host loop changed is known.
void trial::compare_memory(const snapshot& before, const snapshot& expected, bool finished) const {
  const snapshot actual = save();
  for (std::size_t k = 0; k < watched_.size(); ++k) {
    if (actual[k] == expected[k]) continue;
    const element_layout layout(watched_[k].layout);
    for (std::size_t at = 0; at < actual[k].size(); at += layout.size)
      for (const field& each : layout.fields) {
        const u64 got = bits_at(&actual[k][at], each), wanted = bits_at(&expected[k][at], each),
                  old = bits_at(&before[k][at], each);
        if (got == wanted || (!finished && wanted == old)) continue;
        std::ostringstream text;
        text << "element " << at / layout.size << " of " << watched_[k].name
             << " (margins included), at byte " << each.offset << std::hex << ", is 0x" << got
             << " and should be 0x" << wanted << "; it was 0x" << old;
        throw mismatch{"value", text.str()};
      }
  }
}

} // namespace fuzz

// Weak, so that they stay opaque when this file is pasted into a shrunk program.
extern "C" [[gnu::weak]] std::uint32_t fuzz_opaque(std::uint32_t value) {
  const std::uint64_t mixed = fuzz::dice(value).bits();
  fuzz::call_checksum += mixed;
  return static_cast<std::uint32_t>(mixed);
}

extern "C" [[gnu::weak]] void fuzz_scramble(void* bytes, std::size_t count) {
  auto* byte = static_cast<unsigned char*>(bytes);
  for (std::size_t k = 0; k < count; ++k) byte[k] = static_cast<unsigned char>(fuzz_opaque(byte[k]));
}
