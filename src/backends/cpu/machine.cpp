#include "backends/cpu/machine.hpp"

#include "runtime/settings.hpp"

#include <ferry/error.hpp>

#include <algorithm>
#include <fstream>
#include <sched.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): the next header is C
#define _Bool bool
#include <sys/platform/x86.h>
#else
#include <sys/auxv.h>
#endif

namespace ferry::detail::cpu {
namespace {

struct vector_unit {
  instruction_set set;
  const char* name;
  int bits;
};

#ifdef __x86_64__
constexpr std::uint64_t mode_bits = 0xffc0, ieee_bits = 0x1f80; // MXCSR, without its status flags

std::uint64_t read_mode() { return __builtin_ia32_stmxcsr(); }
void write_mode(std::uint64_t mode) { __builtin_ia32_ldmxcsr(static_cast<unsigned>(mode)); }

/// Widest first.
std::vector<vector_unit> vector_units() {
  std::vector<vector_unit> units;
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl"))
    units.push_back({instruction_set::avx512, "avx512", 512});
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    units.push_back({instruction_set::avx2, "avx2", 256});
  units.push_back({instruction_set::sse, "sse", 128});
  return units;
}

std::string model_name() {
  unsigned words[13]{};
  for (unsigned leaf = 0, *at = words; leaf < 3; ++leaf, at += 4)
    __get_cpuid(0x80000002 + leaf, at, at + 1, at + 2, at + 3);
  std::string name(reinterpret_cast<const char*>(words));
  return name.erase(name.find_last_not_of(' ') + 1);
}

/// The model, and the features that the C library has found, since asking again is slow in a virtual machine.
std::string identity() {
  std::string words =
      std::to_string(__x86_get_cpuid_feature_leaf(CPUID_INDEX_1)->cpuid_array[cpuid_register_index_eax]);
  for (unsigned leaf = CPUID_INDEX_1; leaf <= CPUID_INDEX_14_ECX_0; ++leaf)
    for (const unsigned bits : __x86_get_cpuid_feature_leaf(leaf)->active_array)
      words += " " + std::to_string(bits);
  for (const unsigned leaf : {CPUID_INDEX_7, CPUID_INDEX_7_ECX_1})
    for (const unsigned bits : __x86_get_cpuid_feature_leaf(leaf)->cpuid_array)
      words += " " + std::to_string(bits);
  return words;
}
#else
constexpr std::uint64_t mode_bits = ~std::uint64_t(0), ieee_bits = 0; // FPCR

std::uint64_t read_mode() { return __builtin_arm_rsr64("fpcr"); }
void write_mode(std::uint64_t mode) { __builtin_arm_wsr64("fpcr", mode); }
std::vector<vector_unit> vector_units() { return {{instruction_set::neon, "neon", 128}}; }
std::string model_name() { return "AArch64"; }

std::string identity() {
  std::string model;
  std::ifstream("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1") >> model;
  return model + " " + std::to_string(getauxval(AT_HWCAP)) + " " + std::to_string(getauxval(AT_HWCAP2));
}
#endif

vector_unit choose_unit(instruction_set wanted) {
  const std::vector<vector_unit> units = vector_units();
  std::string present = "native";
  for (const vector_unit& unit : units) {
    if (wanted == instruction_set::native || unit.set == wanted) return unit;
    (present += ", ") += unit.name;
  }
  throw device_error("FERRY_CPU names an instruction set that this CPU lacks. It runs: " + present);
}

int usable_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
}

/// From the kernel, since glibc adds up the caches of all of an AMD processor's dies.
index_t last_level_cache() {
  index_t kibibytes = 0;
  for (const char* level : {"3", "2"})
    if (std::ifstream(std::string("/sys/devices/system/cpu/cpu0/cache/index") + level + "/size") >> kibibytes)
      return kibibytes << 10;
  return 32 << 20;
}

} // namespace

device_info describe_machine() {
  const settings& chosen = current_settings();
  const vector_unit unit = choose_unit(chosen.cpu);
  const auto memory = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  device_info info{.id = "cpu",
                   .name = model_name(),
                   .kind = device_kind::cpu,
                   .memory = memory,
                   .max_allocation = memory,
                   .cache_bytes = last_level_cache() * 3 / 2, // a part of what nearly fits stays
                   .compute_units = chosen.threads ? chosen.threads : usable_cores(),
                   .vector_bits = unit.bits,
                   .target = chosen.cpu,
                   .identity = identity()};
  for (const vector_unit& narrower : vector_units())
    if (narrower.bits <= unit.bits) info.instruction_sets.push_back(narrower.set);
  if (chosen.logs(topic::devices))
    log_line("cpu: " + info.name + ", " + std::to_string(info.compute_units) + " threads, " + unit.name);
  return info;
}

ieee_mode::ieee_mode() : callers_(read_mode()) {
  if ((callers_ & mode_bits) != ieee_bits) write_mode(ieee_bits);
}

ieee_mode::~ieee_mode() {
  if ((callers_ & mode_bits) != ieee_bits) write_mode(callers_);
}

} // namespace ferry::detail::cpu
