#include "common/compiler_interface.hpp"
#include "ferry/commands.hpp"
#include "runtime/archive.hpp"
#include "runtime/disk_cache.hpp"

#include <cstdio>
#include <map>

namespace ferry::tool {
namespace {

using namespace detail;

double mebibytes(std::uintmax_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

std::string describe(const std::filesystem::path& file) {
  if (file.extension() == ".so") return "(copies for debuggers and profilers)";
  const std::optional<std::string> payload = disk_cache::payload_of(file);
  if (!payload) return "(damaged, or of another build of Ferry)";
  bool rejected = false;
  compile_result compiled;
  return unpack(*payload, rejected, compiled) ? compiled.name : "(continuations)";
}

} // namespace

void show_cache() {
  struct total {
    std::size_t files = 0;
    std::uintmax_t bytes = 0;
  } all;
  std::map<std::string, total> by_kernel;
  for (const disk_cache::file_info& file : disk_cache::all_files())
    for (total* sum : {&all, &by_kernel[describe(file.path)]}) {
      ++sum->files;
      sum->bytes += file.bytes;
    }
  std::printf("%s: %zu file%s, %.1f of at most %.0f MiB\n", disk_cache::folder().c_str(), all.files,
              all.files == 1 ? "" : "s", mebibytes(all.bytes), mebibytes(disk_cache::size_limit()));
  if (const std::string why = disk_cache::obstacle(); !why.empty())
    std::printf("Nothing can be added: %s\n", why.c_str());
  for (const auto& [name, sum] : by_kernel)
    std::printf("%6zu %8ju KiB  %s\n", sum.files, (sum.bytes + 1023) >> 10, name.c_str());
}

void clear_cache() {
  std::uintmax_t bytes = 0;
  std::size_t files = 0;
  for (const disk_cache::file_info& file : disk_cache::all_files()) {
    files += std::filesystem::remove(file.path);
    bytes += file.bytes;
  }
  std::printf("%s: removed %zu file%s, %.1f MiB\n", disk_cache::folder().c_str(), files,
              files == 1 ? "" : "s", mebibytes(bytes));
}

} // namespace ferry::tool
