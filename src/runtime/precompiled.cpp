#include "runtime/precompiled.hpp"

#include "common/open_file.hpp"
#include "runtime/archive.hpp"
#include "runtime/compiler_library.hpp"
#include "runtime/seal.hpp"
#include "runtime/settings.hpp"
#include "runtime/stored_variants.hpp"
#include "runtime/trace.hpp"

#include <algorithm>
#include <climits>
#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

namespace ferry::detail {
namespace {

/// The section starts with their number, and then one of these for each entry.
struct index_row {
  std::array<char, 32> key;
  std::uint64_t offset, size;
};

/// What an entry was made for.
struct entry_head {
  bool for_gpu;
  gpu_spec spec;
  launch_facts facts;
};

std::string key_for(std::uint64_t stage_hash, const launch_facts& facts) {
  return key_of(pack(stage_hash, facts.combine ? facts.combine->hash : 0));
}

/// A program that is started as an argument of the dynamic linker has no interpreter, and is not `exe`.
const std::filesystem::path& program_path() {
  std::error_code ignored;
  static const auto* const path = new std::filesystem::path(
      getauxval(AT_BASE) != 0
          ? "/proc/self/exe"
          : std::filesystem::absolute(std::bit_cast<const char*>(getauxval(AT_EXECFN)), ignored));
  return *path;
}
[[maybe_unused]] const auto& before_any_chdir = program_path();

/// The file that `address` was loaded from, even if the working directory has changed since.
std::filesystem::path file_holding(const void* address) {
  dl_find_object found{};
  if (_dl_find_object(const_cast<void*>(address), &found) != 0) return {};
  const std::filesystem::path name = found.dlfo_link_map->l_name;
  if (name.empty()) return program_path();
  char folder[PATH_MAX] = {};
  return name.is_absolute() || dlinfo(found.dlfo_link_map, RTLD_DI_ORIGIN, folder) != 0
             ? name
             : folder / name.filename();
}

/// None unless all are there, within `limit`.
template <class T>
std::vector<T> read_all(const open_file& file, std::uint64_t offset, std::uint64_t count,
                        std::uint64_t limit) {
  const std::string bytes =
      count <= limit / sizeof(T) ? file.read(off_t(offset), count * sizeof(T)).value_or("") : "";
  std::vector<T> values(bytes.size() / sizeof(T));
  bytes.copy(reinterpret_cast<char*>(values.data()), bytes.size());
  return values;
}

std::optional<Elf64_Shdr> find_section(const open_file& file, std::uint64_t size) {
  const auto header = read_all<Elf64_Ehdr>(file, 0, 1, size);
  if (header.empty()) return {};
  const auto sections = read_all<Elf64_Shdr>(file, header[0].e_shoff, header[0].e_shnum, size);
  if (header[0].e_shstrndx >= sections.size()) return {};
  const Elf64_Shdr& table = sections[header[0].e_shstrndx];
  std::vector<char> names = read_all<char>(file, table.sh_offset, table.sh_size, size);
  names.push_back(0);
  for (const Elf64_Shdr& section : sections)
    if (section.sh_name < names.size() && std::string_view(&names[section.sh_name]) == precompiled_section)
      return section;
  return {};
}

std::vector<std::string> read_entries(const stage& code, const std::string& key) {
  std::vector<std::string> payloads;
  const std::filesystem::path path = file_holding(&code);
  const open_file file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const std::uint64_t size = file.status().value_or((struct stat){}).st_size;
  const std::optional<Elf64_Shdr> section = find_section(file, size);
  if (!section) return payloads;
  for (const std::uint64_t count : read_all<std::uint64_t>(file, section->sh_offset, 1, size))
    for (const index_row& row : read_all<index_row>(file, section->sh_offset + sizeof count, count, size)) {
      if (!std::ranges::equal(row.key, key)) continue;
      const std::vector<char> sealed = read_all<char>(file, section->sh_offset + row.offset, row.size, size);
      if (const auto payload = unseal(key, {sealed.data(), sealed.size()})) payloads.emplace_back(*payload);
    }
  if (payloads.empty() && current_settings().logs(topic::compile))
    log_line(std::string(code.name) + ": the precompiled code in " + path.string() +
             " is damaged, or is from another build");
  return payloads;
}

/// Higher for code that suits the device better, and nothing if it does not run there.
std::optional<int> merit_on_gpu(const gpu_spec& made, const gpu_spec& device, precompiled_fit wanted) {
  const auto processor = [](const gpu_spec& spec) {
    return spec.architecture.substr(0, spec.architecture.find(':'));
  };
  const auto version = [](const gpu_spec& spec) {
    return static_cast<int>(std::strtol(spec.architecture.substr(std::strlen("sm_")).c_str(), nullptr, 10));
  };
  const bool is_source = made.format == gpu_format::opencl_c && device.format == gpu_format::spirv;
  if (made.format != device.format && !is_source) return {};
  if (made.format == gpu_format::ptx)
    return version(made) <= version(device) ? std::optional(version(made)) : std::nullopt;
  if (processor(made) != processor(device) || made.max_group > device.max_group ||
      made.max_parameter_bytes > device.max_parameter_bytes || !device.has_doubles ||
      made.max_shared_bytes > device.max_shared_bytes ||
      (made.has_fma != device.has_fma && wanted == precompiled_fit::faithful))
    return {};
  return is_source ? 0 : 1;
}

std::optional<int> merit_on_cpu(instruction_set made, const device_info& device, precompiled_fit wanted) {
  const auto found = std::ranges::find(device.instruction_sets, made);
  const bool fuses_alike =
      (made == instruction_set::sse) == (device.instruction_sets.front() == instruction_set::sse);
  if (found == device.instruction_sets.end() || (!fuses_alike && wanted == precompiled_fit::faithful))
    return {};
  return static_cast<int>(device.instruction_sets.end() - found);
}

} // namespace

std::string precompiled_entry(const compile_request& request, const compile_result& compiled,
                              std::uint64_t stage_hash) {
  const entry_head head{request.gpu != nullptr, request.gpu ? *request.gpu : gpu_spec(), request.facts};
  return seal(key_for(stage_hash, request.facts), pack(head, compiled));
}

std::string index_precompiled(std::span<const std::string> entries) {
  std::string index = pack(std::uint64_t(entries.size())), contents;
  for (const std::string& entry : entries) {
    index_row row{{}, sizeof(std::uint64_t) + entries.size() * sizeof row + contents.size(), entry.size()};
    entry.copy(row.key.data(), row.key.size());
    index += pack(row);
    contents += entry;
  }
  return index + contents;
}

std::unique_ptr<variant> find_precompiled(backend& device, const stage_use& use, precompiled_fit wanted) {
  const settings& chosen = current_settings();
  const bool usual =
      chosen.allows(feature::simd) && chosen.allows(feature::optimize) && !chosen.logs(topic::ir);
  if (!chosen.allows(feature::precompiled) || (!usual && wanted == precompiled_fit::faithful)) return nullptr;
  const trace_span span(activity::set_up, "looking for precompiled code");
  const device_info& info = device.info();
  std::unique_ptr<variant> best, passed_over;
  int best_merit = -1, passed_merit = -1;
  for (const std::string& payload : read_entries(*use.bound.code, key_for(use.bound.code->hash, use.facts))) {
    auto candidate = std::make_unique<variant>(device, use);
    candidate->from = variant::source::program;
    entry_head head{};
    if (!unpack(payload, head, candidate->compiled) || head.for_gpu != (info.gpu != nullptr)) continue;
    const int merit = (info.gpu ? merit_on_gpu(head.spec, *info.gpu, wanted)
                                : merit_on_cpu(candidate->compiled.target, info, wanted))
                          .value_or(-1);
    if (merit <= best_merit || (use.facts.interruptible && !head.facts.interruptible) ||
        (head.facts.small && !use.facts.small) || !bind_symbols(*candidate, use, false))
      continue;
    // Its limits may be lower than the device's.
    if (info.gpu && use.facts.grouped &&
        (use.launch.items_of_group() > head.spec.max_group || head.spec.is_cpu != info.gpu->is_cpu ||
         (head.spec.max_shared_bytes < info.gpu->max_shared_bytes && wanted == precompiled_fit::faithful &&
          candidate->compiled.groups.shared_bytes + reserved_shared_bytes >= head.spec.max_shared_bytes)))
      continue;
    const bool fits = candidate->fits(use);
    if (fits && passed_merit == merit) candidate->better = std::move(passed_over);
    (fits ? best : passed_over) = std::move(candidate);
    (fits ? best_merit : passed_merit) = merit;
  }
  if (!best) return nullptr;
  best->compiled.doubtful = false; // a rival would need the compiler
  log_variant(best->name, best->compiled, "found precompiled for " + info.id);
  return best;
}

} // namespace ferry::detail
