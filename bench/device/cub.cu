// Triad and dot in CUB.
#include "device/cuda_support.cuh"
#include "standard/loops.hpp"
#include "standard/peer_memory.hpp"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_transform.cuh>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/zip_function.h>

namespace bench::loops {

void triad(int n, float scale, const float* b, const float* c, float* a) {
  gpu::check(cub::DeviceTransform::Transform(cuda::std::make_tuple(b, c), a, n, gpu::scaled_sum{scale},
                                             gpu::stream()),
             "cub::DeviceTransform");
}

float dot(int n, const float* a, const float* b) {
  // A process has one `n`, so the scratch memory is sized once.
  static std::size_t bytes = 0;
  const auto reduce = [&](void* scratch) {
    gpu::check(cub::DeviceReduce::TransformReduce(scratch, bytes, thrust::make_zip_iterator(a, b),
                                                  gpu::host_result(), n, cuda::std::plus<float>{},
                                                  thrust::make_zip_function(cuda::std::multiplies<float>{}),
                                                  0.f, gpu::stream()),
               "cub::DeviceReduce");
  };
  static void* const scratch = (reduce(nullptr), memory::allocate(bytes));
  reduce(scratch);
  memory::wait();
  return *gpu::host_result();
}

} // namespace bench::loops
