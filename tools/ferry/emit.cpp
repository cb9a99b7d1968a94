#include "ferry/commands.hpp"
#include "ferry/program_file.hpp"
#include "runtime/compiler_library.hpp"
#include "runtime/settings.hpp"

#include <ferry/error.hpp>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <optional>

namespace ferry::tool {
namespace {

using namespace detail;

struct target {
  std::string extension;
  std::optional<gpu_spec> gpu{};
  std::string processor{};
};

target parse_target(const std::string& given) {
  const std::string text = normalized(given), kind = text.substr(0, text.find(':'));
  const std::string name = text.substr(std::min(kind.size() + 1, text.size()));
  if (kind == "cpu") return {".s", {}, name};
  if (kind == "cuda" && !name.empty()) return {".ptx", gpu_spec{gpu_format::ptx, name, 1024, 4096}};
  if (kind == "hip" && !name.empty()) return {".hsaco", gpu_spec{gpu_format::hsaco, name, 1024, 4096}};
  if (text == "opencl") return {".cl", gpu_spec{gpu_format::opencl_c}};
  if (text == "spirv") return {".spv", gpu_spec{gpu_format::spirv}};
  throw usage_error(
      "--target: '" + given +
      "' is not valid. Use one of: cpu, cpu:NAME as in cpu:avx2, cuda:ARCHITECTURE as in cuda:sm_90, "
      "hip:ARCHITECTURE as in hip:gfx942, opencl, spirv");
}

/// "blur.cpp-31" for "src/blur.cpp:31". A functor's name is its type.
std::string file_stem(std::string_view kernel_name) {
  constexpr std::size_t longest = 100;
  std::string stem;
  for (const char letter : kernel_name.substr(kernel_name.rfind('/') + 1, longest))
    if (std::isalnum(static_cast<unsigned char>(letter)) || letter == '_' || (letter == '.' && !stem.empty()))
      stem += letter;
    else if (!stem.empty() && stem.back() != '-')
      stem += '-';
  return stem.empty() ? "kernel" : stem;
}

class emitter {
public:
  emitter(const std::string& program, const std::string& target_name, const std::string& folder)
      : target_(parse_target(target_name)), file_(program), folder_(folder) {
    if (file_.kernels().empty()) throw std::runtime_error(program + " has no Ferry kernels");
    current = &file_;
  }

  void run() {
    for (const listed_kernel& listed : file_.kernels()) {
      const std::string stem = unused_stem(listed.map->name);
      compile_request request{
          .code = listed.map, .result_size = listed.result_size, .result_alignment = listed.result_alignment};
      request.facts.rank = static_cast<int>(listed.rank);
      std::fill(request.extents.end() - request.facts.rank, request.extents.end(), sample_size);
      std::optional<joint_stage> joint;
      if (listed.combine && (target_.gpu || listed.stateless_combine)) request.facts.combine = listed.combine;
      if (listed.combine && target_.gpu) request.code = &joint.emplace(*listed.map, *listed.combine).code;
      write(request, stem);
      if (listed.combine && !target_.gpu)
        write({.code = listed.combine, .extents = {1, 1, sample_size}, .result_size = listed.result_size},
              stem + "-op");
    }
  }

private:
  std::string unused_stem(std::string_view kernel_name) {
    const std::string stem = file_stem(kernel_name);
    const int uses = ++uses_[stem];
    return uses == 1 ? stem : stem + "+" + std::to_string(uses);
  }

  void write(compile_request request, const std::string& stem) const {
    request.cache_bytes = std::numeric_limits<index_t>::max();
    request.gpu = target_.gpu ? &*target_.gpu : nullptr;
    request.processor = target_.processor;
    request.assembly = true;
    request.find_export = [](const void* address) { return current->find_export(address); };
    request.is_in_array = [](std::uintptr_t) { return true; };
    const compile_result result = compile_offline(request);
    if (request.gpu && result.on_host) {
      std::printf("%s: no file, since it runs on the CPU: %s\n", request.code->name,
                  result.exits.front().cause.c_str());
      return;
    }
    std::filesystem::create_directories(folder_);
    const std::filesystem::path path = folder_ / (stem + target_.extension);
    std::ofstream out(path, std::ios::binary);
    if (!(out << result.code).flush()) throw std::runtime_error(path.string() + ": " + std::strerror(errno));
    std::printf("%s: %s\n", request.code->name, path.c_str());
  }

  static inline const program_file* current = nullptr;

  target target_;
  program_file file_;
  std::filesystem::path folder_;
  std::map<std::string, int> uses_;
};

} // namespace

void emit(const std::string& program, const std::string& target, const std::string& folder) {
  emitter(program, target, folder).run();
}

} // namespace ferry::tool
