#pragma once

#include <cstddef>
#include <string>

namespace ferry::detail {

enum class gpu_format { ptx, hsaco, opencl_c, spirv };

/// What the compiler must know of a GPU. The defaults hold for every OpenCL 1.2 device that Ferry accepts.
struct gpu_spec {
  gpu_format format = gpu_format::opencl_c;
  std::string architecture{}; ///< "sm_90", or "gfx942" with any features, as in "gfx942:sramecc+:xnack-"
  int max_group = 256;        ///< threads
  std::size_t max_parameter_bytes = 1024; ///< where a buffer counts 16 and a word 8
  std::size_t max_shared_bytes = 32 << 10;
  bool has_doubles = true;
  bool has_fma = true;
  bool is_cpu = false; ///< an OpenCL driver that runs a group as a loop on one core
};

} // namespace ferry::detail
