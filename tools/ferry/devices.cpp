#include "ferry/commands.hpp"
#include "runtime/discovery.hpp"

#include <ferry/error.hpp>

#include <algorithm>
#include <cstdio>

namespace ferry::tool {
namespace {

void describe(device one, bool is_default) {
  const detail::gpu_spec* gpu = one.backend().info().gpu;
  const char* formats[] = {"PTX for ", "code objects for ", "OpenCL C", "SPIR-V"};
  const std::string code = gpu ? formats[static_cast<int>(gpu->format)] + gpu->architecture
                               : std::to_string(one.vector_bits()) + "-bit vectors";
  std::printf("%-10s%s%s\n%10s%.1f GiB, %d %s, %s\n", one.id().c_str(), one.name().c_str(),
              is_default ? " (the default)" : "", "", static_cast<double>(one.memory()) / (1 << 30),
              one.compute_units(), gpu ? "compute units" : "threads", code.c_str());
  if (const std::string why = detail::reservation_about(one.backend()); !why.empty())
    std::printf("%10sused only when asked for: %s\n", "", why.c_str());
}

} // namespace

void list_devices() {
  // A FERRY_DEVICE that names nothing here is a reason to ask for the list.
  device chosen;
  std::exception_ptr problem;
  try {
    chosen = default_device();
  } catch (const error&) {
    problem = std::current_exception();
  }
  const std::vector<device> all = devices();
  for (const device_kind kind :
       {device_kind::cpu, device_kind::cuda, device_kind::hip, device_kind::opencl}) {
    for (const device one : all)
      if (one.kind() == kind) describe(one, chosen && one == chosen);
    const bool absent = std::ranges::count(all, kind, &device::kind) == 0;
    for (const std::string& remark : detail::remarks_on(kind))
      std::printf("%-10s%s%s\n", detail::name_of(kind), absent ? "absent: " : "", remark.c_str());
  }
  if (problem) std::rethrow_exception(problem);
}

} // namespace ferry::tool
