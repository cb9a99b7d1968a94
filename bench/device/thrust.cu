// Triad and dot in Thrust.
#include "device/cuda_support.cuh"
#include "standard/loops.hpp"
#include "standard/peer_memory.hpp"

#include <thrust/execution_policy.h>
#include <thrust/inner_product.h>
#include <thrust/transform.h>

#include <map>

namespace bench::loops {
namespace {

/// Keeps Thrust's scratch memory, which would otherwise cost a `cudaMalloc` and a `cudaFree` in each call.
class scratch_pool {
public:
  using value_type = char;

  char* allocate(std::size_t bytes) {
    const auto kept = idle_.extract(bytes);
    return kept ? kept.mapped() : static_cast<char*>(memory::allocate(bytes));
  }

  void deallocate(char* block, std::size_t bytes) { idle_.emplace(bytes, block); }

private:
  std::multimap<std::size_t, char*> idle_;
};

} // namespace

void triad(int n, float scale, const float* b, const float* c, float* a) {
  thrust::transform(thrust::cuda::par_nosync.on(gpu::stream()), b, b + n, c, a, gpu::scaled_sum{scale});
}

float dot(int n, const float* a, const float* b) {
  static scratch_pool pool;
  return thrust::inner_product(thrust::cuda::par(pool).on(gpu::stream()), a, a + n, b, 0.f);
}

} // namespace bench::loops
