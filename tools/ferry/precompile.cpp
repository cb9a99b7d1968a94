#include "common/open_file.hpp"
#include "ferry/commands.hpp"
#include "ferry/offline.hpp"
#include "runtime/compiler_library.hpp"
#include "runtime/precompiled.hpp"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <set>

namespace ferry::tool {
namespace {

using namespace detail;
namespace fs = std::filesystem;

/// Widest first.
std::vector<std::string> instruction_sets_of(const elf_image& image) {
  if (image.machine() == EM_AARCH64) return {"neon"};
  return {"avx512", "avx2", "sse"};
}

/// `cpu` stands for all CPUs. GPU code needs them too, for the launches that move there.
std::vector<target> expand(const std::vector<std::string>& names, const elf_image& image) {
  std::vector<target> given(names.begin(), names.end()), all;
  if (std::ranges::all_of(given, [](const target& one) { return one.gpu.has_value(); }))
    given.emplace_back("cpu");
  const auto add = [&](const target& one) {
    if (std::ranges::count(all, one.name, &target::name) == 0) all.push_back(one);
  };
  for (const target& one : given)
    if (one.gpu || !one.processor.empty())
      add(one);
    else
      for (const std::string& set : instruction_sets_of(image)) add(target("cpu:" + set));
  return all;
}

std::string compile_entry(compile_request request, const stage& code, const target& wanted,
                          const elf_image& image) {
  const std::vector<std::string> sets = instruction_sets_of(image);
  const auto require_own = [&](std::string_view set) {
    if (set != "native" && std::ranges::count(instruction_set_names, set) > 0 &&
        std::ranges::count(sets, set) == 0)
      throw std::runtime_error("--target: " + wanted.name + " is of another architecture than the program");
  };
  require_own(wanted.processor);
  request.portable = true;
  if (wanted.gpu) request.processor = sets.back();
  request.facts.arrays_travel = !wanted.gpu;
  request.facts.wide_borders = true;
  compile_result compiled = compile(request, wanted.name);
  require_own(instruction_set_names[static_cast<int>(compiled.target)]);
  request.gpu = nullptr;
  if (!compiled.continuation.empty())
    compiled.continuation_code =
        compile_continuation(request, code.name, std::exchange(compiled.continuation, {}));
  request.gpu = wanted.gpu ? &*wanted.gpu : nullptr;
  return precompiled_entry(request, compiled, code.hash);
}

/// In one step, so that a failure loses nothing and a running program goes on.
void replace_file(const fs::path& path, const std::string& contents, fs::perms permissions) {
  std::string partial = path.string() + ".XXXXXX";
  const open_file file(mkstemp(partial.data()));
  if (file && file.write(contents) && fchmod(file.descriptor(), static_cast<mode_t>(permissions)) == 0 &&
      fsync(file.descriptor()) == 0 && rename(partial.c_str(), path.c_str()) == 0)
    return;
  const int cause = errno;
  if (file) unlink(partial.c_str());
  throw std::runtime_error(path.string() + " cannot be written: " + std::strerror(cause));
}

} // namespace

void precompile(const std::string& program, const std::vector<std::string>& target_names,
                const std::string& output) {
  const program_file file(program);
  std::vector<std::string> entries;
  std::string names;
  for (const target& wanted : expand(target_names, file.image())) {
    names += (names.empty() ? "" : ", ") + wanted.name;
    for (const launches kind : {launches::usual, launches::any}) {
      std::set<std::pair<std::uint64_t, std::uint64_t>> done; // reductions share their operations
      for (const listed_kernel& listed : file.kernels())
        for_each_request(file, listed, wanted, kind, [&](const compile_request& request, const stage& code) {
          if (done.emplace(code.hash, request.facts.combine ? request.facts.combine->hash : 0).second)
            entries.push_back(compile_entry(request, code, wanted, file.image()));
        });
    }
  }
  const std::string section = index_precompiled(entries), path = output.empty() ? program : output;
  replace_file(fs::weakly_canonical(path), file.image().with_section(precompiled_section, section),
               fs::status(program).permissions() & fs::perms::all);
  const std::size_t count = file.kernels().size();
  std::printf("%s: %zu kernel%s for %s, in %zu KiB\n", path.c_str(), count, count == 1 ? "" : "s",
              names.c_str(), section.size() >> 10);
}

} // namespace ferry::tool
