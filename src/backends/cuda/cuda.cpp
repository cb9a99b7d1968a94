// NVIDIA's side of `driver`.
#include "backends/cuda/driver.hpp"

#include <ferry/error.hpp>

namespace ferry::detail::cuda {
namespace {

/// The compiler emits PTX ISA 7.8, which came with CUDA 11.8, for sm_50 and later.
constexpr int oldest_version = 11080, oldest_architecture = 50;

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

class cuda_driver final : public driver {
public:
  cuda_driver(void* library, const std::string& file) : driver(library, file, cuda_dialect) {
#define FERRY_BIND_OWN(name, symbol, ...) bind(name, #symbol);
#define FERRY_BIND_SHARED(name, symbol, hip_symbol, ...) bind(name, #symbol);
    FERRY_CUDA_CALLS(FERRY_BIND_OWN)
    FERRY_SHARED_CALLS(FERRY_BIND_SHARED)
    int version = 0;
    check(get_version, &version);
    if (version < oldest_version) {
      throw device_error(file + " supports CUDA " + version_text(version) + ", and Ferry needs " +
                         version_text(oldest_version) + " or later");
    }
  }

  gpu_description describe(int ordinal) const override {
    const int device = device_at(ordinal);
    const auto attribute = [&](int which) {
      int value = 0;
      check(get_attribute, &value, which, device);
      return value;
    };
    char name[256] = {};
    check(get_name, name, int{sizeof name} - 1, device);
    gpu_description found;
    found.name = name;

    const int architecture = attribute(major_attribute) * 10 + attribute(minor_attribute);
    found.spec.architecture = "sm_" + std::to_string(architecture);
    if (architecture < oldest_architecture) {
      throw device_error(found.name + " is " + found.spec.architecture + ", and Ferry needs sm_" +
                         std::to_string(oldest_architecture) + " or later");
    }
    if (attribute(compute_mode_attribute) == prohibited_mode)
      throw device_error(found.name + " is in the compute mode 'prohibited'");

    found.spec.format = gpu_format::ptx;
    found.spec.max_group = attribute(max_group_attribute);
    found.spec.max_shared_bytes = 48 << 10; // what every card gives arrays of fixed size
    found.compute_units = attribute(compute_units_attribute);
    found.lanes = attribute(lanes_attribute);
    check(get_memory, &found.memory, device);
    return found;
  }

  /// The primary context is the one that the runtime API and its libraries use.
  context retain_context(int ordinal) const override {
    handle primary = nullptr;
    check(retain_primary_context, &primary, device_at(ordinal));
    return reinterpret_cast<context>(primary);
  }

  context current_context() const override {
    handle current = nullptr;
    check(get_context, &current);
    return reinterpret_cast<context>(current);
  }

  /// Replaces the top of the thread's stack of contexts, so that a second call undoes it, even for none.
  void make_current(context wanted) const override { check(set_context, as_pointer(wanted)); }

private:
  const char* error_name(result code) const override {
    const char* name = nullptr;
    return get_error_name(code, &name) == success ? name : nullptr;
  }

  int device_at(int ordinal) const {
    int device = 0;
    check(get_device, &device, ordinal);
    return device;
  }

#define FERRY_DECLARE(name, symbol, ...) call<__VA_ARGS__> name;
  FERRY_CUDA_CALLS(FERRY_DECLARE)
};

} // namespace

std::unique_ptr<driver> open_driver() {
  const std::string file = "libcuda.so.1";
  if (void* library = open_library(file)) return std::make_unique<cuda_driver>(library, file);
  throw device_error(file + " was not found");
}

} // namespace ferry::detail::cuda
