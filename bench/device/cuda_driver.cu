// The yardstick for launches: `cuLaunchKernel` and `cuStreamSynchronize`, with nothing between them and the
// loop. The CUDA runtime only sets them up, so the program starts without the driver's library.
#include "device/cuda_support.cuh"
#include "standard/loops.hpp"

#include <cudaTypedefs.h>

namespace bench::loops {
namespace {

template <class Pointer>
Pointer driver_call(const char* name) {
  void* address = nullptr;
  gpu::check(cudaGetDriverEntryPointByVersion(name, &address, 12000, cudaEnableLegacyStream), name);
  if (!address) throw std::runtime_error(std::string("the driver has no ") + name);
  return reinterpret_cast<Pointer>(address);
}

struct bare_driver {
  bare_driver() {
    gpu::check(cudaGetFuncBySymbol(&kernel, reinterpret_cast<const void*>(gpu::increment)),
               "cudaGetFuncBySymbol");
  }

  CUstream stream = gpu::stream(); // makes the primary context current
  PFN_cuLaunchKernel_v4000 launch = driver_call<PFN_cuLaunchKernel_v4000>("cuLaunchKernel");
  PFN_cuStreamSynchronize_v2000 wait = driver_call<PFN_cuStreamSynchronize_v2000>("cuStreamSynchronize");
  CUfunction kernel = nullptr;
};

} // namespace

void increment(int n, int* count) {
  static const bare_driver driver;
  void* arguments[] = {&n, &count};
  CUresult status = driver.launch(driver.kernel, gpu::blocks_for(n), 1, 1, gpu::block_size, 1, 1, 0,
                                  driver.stream, arguments, nullptr);
  if (status == CUDA_SUCCESS) status = driver.wait(driver.stream);
  if (status != CUDA_SUCCESS) throw std::runtime_error("a launch gave CUDA error " + std::to_string(status));
}

} // namespace bench::loops
