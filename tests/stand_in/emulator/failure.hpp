#pragma once

#include <string>

namespace stand_in {

/// The codes on which CUDA and HIP agree, and a few that only CUDA has.
enum code : int {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  not_initialized = 3,
  deinitialized = 4,
  no_device = 100,
  invalid_image = 200,
  no_binary_for_gpu = 209,
  invalid_ptx = 218,
  not_found = 500,
  illegal_address = 700,
  misaligned_address = 716,
  launch_failed = 719,
  unknown = 999,
};

/// Thrown where a real driver or device would report an error.
struct failure {
  int code;
  std::string text{};
};

} // namespace stand_in
