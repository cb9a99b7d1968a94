// AMD's side of `driver`. All other host code is in backends/cuda.
#include "backends/cuda/driver.hpp"
#include "backends/hip/abi.hpp"

#include <ferry/error.hpp>

namespace ferry::detail::cuda {
namespace {

class hip_driver final : public driver {
public:
  hip_driver(void* library, const std::string& file, int major_version)
      : driver(library, file, hip::hip_dialect(major_version)),
        get_error_name(reinterpret_cast<decltype(get_error_name)>(find("hipGetErrorName"))) {
#define FERRY_BIND_OWN(name, symbol, ...) bind(name, #symbol);
#define FERRY_BIND_SHARED(name, cuda_symbol, symbol, ...) bind(name, #symbol);
    FERRY_HIP_CALLS(FERRY_BIND_OWN)
    FERRY_SHARED_CALLS(FERRY_BIND_SHARED)
    bind(get_properties, hip::properties_symbol(major_version));
  }

  gpu_description describe(int ordinal) const override {
    hip::properties properties{};
    check(get_properties, &properties, ordinal);
    gpu_description found;
    found.spec.format = gpu_format::hsaco;
    found.spec.architecture = properties.architecture;
    found.spec.max_group = properties.max_group;
    found.spec.max_shared_bytes = 64 << 10; // every architecture has it
    // The name comes from a table of products, which may lack this one.
    found.name = properties.name[0] ? properties.name : "AMD " + found.spec.architecture;
    found.memory = properties.memory;
    found.compute_units = properties.compute_units;
    found.lanes = properties.lanes;
    return found;
  }

  context retain_context(int ordinal) const override { return ordinal; }

  context current_context() const override {
    int ordinal = 0;
    check(get_device, &ordinal);
    return ordinal;
  }

  void make_current(context wanted) const override { check(set_device, static_cast<int>(wanted)); }

private:
  const char* error_name(result code) const override { return get_error_name(code); }

  const char* (*get_error_name)(result);
  call<hip::properties*, int> get_properties;
#define FERRY_DECLARE(name, symbol, ...) call<__VA_ARGS__> name;
  FERRY_HIP_CALLS(FERRY_DECLARE)
};

} // namespace

std::unique_ptr<driver> open_driver() {
  for (const int major_version : {7, 6, 5}) {
    const std::string file = "libamdhip64.so." + std::to_string(major_version);
    if (void* library = open_library(file)) return std::make_unique<hip_driver>(library, file, major_version);
  }
  throw device_error("libamdhip64.so.7, .6 or .5 was not found");
}

} // namespace ferry::detail::cuda
