#include "backends/opencl/platforms.hpp"

#include <CL/cl_icd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <dlfcn.h>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace ferry::detail::opencl {
namespace {

namespace fs = std::filesystem;

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

/// The library that an .icd file names.
std::string library_in(const fs::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line.substr(0, line.find_last_not_of(" \t\r") + 1);
}

/// The libraries that the ICD loader would load.
std::vector<std::string> installed_drivers() {
  std::vector<std::string> libraries;
  std::istringstream listed(setting("OCL_ICD_FILENAMES"));
  for (std::string name; std::getline(listed, name, ':');) libraries.push_back(name);

  fs::path folder = setting("OPENCL_VENDOR_PATH");
  if (folder.empty()) folder = "/etc/OpenCL/vendors";
  const fs::path chosen = setting("OCL_ICD_VENDORS");
  std::error_code ignored;
  if (chosen.empty() || fs::is_directory(chosen, ignored)) {
    std::vector<fs::path> files(fs::directory_iterator(chosen.empty() ? folder : chosen, ignored), {});
    std::ranges::sort(files);
    for (const fs::path& file : files)
      if (file.extension() == ".icd") libraries.push_back(library_in(file));
  } else if (chosen.extension() == ".icd") {
    const bool is_in_folder = !chosen.has_parent_path() && is_present(folder / chosen);
    libraries.push_back(library_in(is_in_folder ? folder / chosen : chosen));
  } else {
    libraries.push_back(chosen);
  }
  std::erase(libraries, "");
  return libraries;
}

bool serves_cpus(const std::string& library) {
  const std::string name = fs::path(library).filename();
  return std::ranges::any_of(std::array{"libpocl", "libintelocl", "liboclgrind"},
                             [&](const char* known) { return name.starts_with(known); });
}

/// Distributions install Mesa's drivers on machines with no GPU too, and loading those is slow.
bool may_have_gpu() {
  return !setting("OCL_ICD_VENDORS").empty() || !setting("OCL_ICD_FILENAMES").empty() ||
         std::ranges::any_of(std::array{"/dev/dri", "/dev/kfd", "/dev/nvidiactl", "/proc/driver/nvidia",
                                        "/dev/dxg", "/dev/mali0", "/dev/kgsl-3d0", "/dev/galcore"},
                             is_present);
}

std::vector<cl_platform_id> list_platforms(clIcdGetPlatformIDsKHR_fn list) {
  cl_uint count = 0;
  if (list(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<cl_platform_id> ids(count);
  if (list(count, ids.data(), nullptr) != CL_SUCCESS) return {};
  return ids;
}

/// Loads one driver by the cl_khr_icd protocol, since the loader can only load all of them.
void load_driver(const std::string& library, std::vector<platform>& found,
                 std::vector<std::string>& remarks) {
  void* handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (!handle) {
    remarks.emplace_back(dlerror());
    return;
  }
  auto* find = reinterpret_cast<void* (*)(const char*)>(dlsym(handle, "clGetExtensionFunctionAddress"));
  void* list = find ? find("clIcdGetPlatformIDsKHR") : nullptr;
  if (!list) {
    remarks.push_back(library + " is not an OpenCL driver");
    return;
  }
  for (cl_platform_id id : list_platforms(reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(list))) {
    const cl_icd_dispatch& table = **reinterpret_cast<cl_icd_dispatch**>(id);
    found.push_back(
        {id, table.clGetDeviceIDs, table.clCreateContext, table.clGetExtensionFunctionAddressForPlatform});
  }
}

} // namespace

std::vector<platform> all_platforms(std::vector<std::string>& remarks) {
  std::vector<platform> found;
  for (cl_platform_id id : list_platforms(clGetPlatformIDs)) found.push_back({id});
  if (found.empty()) remarks.emplace_back("no OpenCL driver was found");
  return found;
}

std::vector<platform> gpu_platforms(std::vector<std::string>& remarks) {
  std::vector<std::string> libraries = installed_drivers();
  const bool has_cpu_driver = std::erase_if(libraries, serves_cpus) > 0;
  if (libraries.empty() || !may_have_gpu()) {
    remarks.emplace_back(libraries.empty() ? "no OpenCL driver for a GPU was found" : "no GPU was found");
    return {};
  }
  if (!has_cpu_driver) return all_platforms(remarks);
  std::vector<platform> found;
  for (const std::string& library : libraries) load_driver(library, found, remarks);
  return found;
}

} // namespace ferry::detail::opencl
