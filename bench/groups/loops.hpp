// The group workloads over plain pointers, which the OpenCL and CUDA peers define.
#pragma once

#include <cstdint>

namespace bench::loops {

void group_matmul(int n, const float* a, const float* b, float* c);
void tree_sum(int n, const float* values, float* totals);
void group_scan(int n, const float* values, float* running);
void histogram(int groups, int n, const std::uint8_t* bytes, int* counts);

} // namespace bench::loops
