#include "ferry/offline.hpp"

#include "runtime/compiler_library.hpp"
#include "runtime/settings.hpp"

#include <ferry/error.hpp>

namespace ferry::tool {
namespace {

using namespace detail;

class offline_view final : public launch_view {
public:
  offline_view(const program_file& file, launches kind) : file_(file), usual_(kind == launches::usual) {}

  region region_of(std::uint32_t capture) const override {
    return usual_ ? made_up_region(capture) : region{made_up_region(0).begin, small_limit, small_limit};
  }
  std::optional<std::uint64_t> read(const field&, const void* const*) const override { return {}; }
  exported_function find_export(const void* address) const override { return file_.find_export(address); }
  bool is_in_array(std::uintptr_t) const override { return usual_; }

private:
  const program_file& file_;
  bool usual_;
};

} // namespace

target::target(const std::string& given) : name(normalized(given)) {
  const std::string kind = name.substr(0, name.find(':')),
                    model = name.substr(std::min(kind.size() + 1, name.size()));
  const auto set = [&](const char* ending, const gpu_spec& spec) {
    std::tie(extension, gpu) = std::pair(ending, spec);
  };
  if (kind == "cpu" && name != "cpu:")
    std::tie(extension, processor) = std::pair(".s", model);
  else if (kind == "cuda" && !model.empty())
    set(".ptx", {gpu_format::ptx, model, 1024, 4096, 48 << 10});
  else if (kind == "hip" && !model.empty())
    set(".hsaco", {gpu_format::hsaco, model, 1024, 4096, 64 << 10});
  else if (name == "opencl")
    set(".cl", {gpu_format::opencl_c});
  else if (name == "spirv")
    set(".spv", {gpu_format::spirv});
  else
    throw usage_error(
        "--target: '" + given +
        "' is not valid. Use one of: cpu, cpu:NAME as in cpu:avx2, cuda:ARCHITECTURE as in cuda:sm_90, "
        "hip:ARCHITECTURE as in hip:gfx942, opencl, spirv");
}

void for_each_request(const program_file& file, const listed_kernel& listed, const target& wanted,
                      launches kind, const std::function<void(compile_request&, const stage&)>& take) {
  const offline_view view(file, kind);
  device_info device{};
  device.cache_bytes = std::numeric_limits<index_t>::max();
  device.gpu = wanted.gpu ? &*wanted.gpu : nullptr;
  compile_request common = request_for(device);
  common.view = &view;
  common.processor = wanted.processor;
  common.result_size = listed.result_size;
  common.result_alignment = listed.result_alignment;
  common.extents = {1, 1, sample_size};
  common.misaligned = common.facts.interruptible = kind == launches::any;
  common.facts.small = kind == launches::usual;

  compile_request map = common;
  map.code = listed.map;
  map.facts.rank = static_cast<int>(listed.rank);
  std::fill(map.extents.end() - map.facts.rank, map.extents.end(), sample_size);
  map.facts.grouped = listed.grouped;
  if (listed.grouped) map.group_size = {1, listed.rank > 1 ? 16 : 1, listed.rank > 1 ? 16 : 256};
  std::optional<joint_stage> joint;
  if (listed.combine && (wanted.gpu || listed.stateless_combine)) map.facts.combine = listed.combine;
  if (listed.combine && wanted.gpu) map.code = &joint.emplace(*listed.map, *listed.combine).code;
  take(map, *listed.map);
  common.code = listed.combine;
  if (listed.combine && !wanted.gpu) take(common, *listed.combine);
}

} // namespace ferry::tool
