#include "backends/opencl/device.hpp"
#include "backends/opencl/host_state.hpp"

#include <algorithm>

namespace ferry::detail {
namespace opencl {
namespace {

/// In the order in which they were found. Never destroyed, so that static destructors may use them.
std::vector<device*>& known_devices() {
  static auto& known = *new std::vector<device*>;
  return known;
}

std::vector<cl_device_id> devices_of(const platform& owner, cl_device_type type) {
  cl_uint count = 0;
  const cl_int status = owner.get_devices(owner.id, type, 0, nullptr, &count);
  if (status == CL_DEVICE_NOT_FOUND) return {};
  check("clGetDeviceIDs", status);
  std::vector<cl_device_id> ids(count);
  if (count > 0) check("clGetDeviceIDs", owner.get_devices(owner.id, type, count, ids.data(), nullptr));
  return ids;
}

void add_remark(discovery& found, const std::string& text) {
  if (std::ranges::count(found.remarks, text) == 0) found.remarks.push_back(text);
}

void add_devices(const platform& owner, cl_device_type type, bool allow_spirv, discovery& found) try {
  for (cl_device_id id : devices_of(owner, type)) {
    if (std::ranges::count(known_devices(), id, &device::id) > 0) continue;
    if (const std::string reason = why_unusable(id); reason.empty())
      known_devices().push_back(new device(owner, id, allow_spirv));
    else
      add_remark(found, name_of(id) + " is left out: " + reason);
  }
} catch (const std::exception& problem) {
  add_remark(found, problem.what());
}

void discover(const discovery_request& request, discovery& found) {
  const kept_host_state kept;
  // The quick search comes first even so, which gives the GPUs the same numbers either way.
  discovery quick;
  for (const platform& owner : gpu_platforms(quick.remarks))
    add_devices(owner, CL_DEVICE_TYPE_GPU, request.allow_spirv, quick);

  if (request.thorough) {
    const std::vector<platform> platforms = all_platforms(found.remarks);
    for (const cl_device_type type : {cl_device_type{CL_DEVICE_TYPE_GPU}, cl_device_type{CL_DEVICE_TYPE_ALL}})
      for (const platform& owner : platforms) add_devices(owner, type, request.allow_spirv, found);
  } else {
    found.remarks = quick.remarks;
  }
  found.devices.assign(known_devices().begin(), known_devices().end());
  if (found.devices.empty() && found.remarks.empty())
    add_remark(found,
               request.thorough ? "the OpenCL drivers have no device" : "the OpenCL drivers have no GPU");
}

} // namespace
} // namespace opencl

void ferry_discover(const discovery_request& request, discovery& found) noexcept {
  try {
    opencl::discover(request, found);
  } catch (const std::exception& problem) {
    found.remarks.emplace_back(problem.what());
  }
}

} // namespace ferry::detail
