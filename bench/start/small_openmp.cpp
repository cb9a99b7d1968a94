// A whole small program, the same as small_ferry.cpp.
#include <vector>

int main(int argc, char**) {
  const int n = argc << 16;
  std::vector<float> y(n);
#pragma omp parallel for
  for (int i = 0; i < n; ++i) y[i] += 0.5f * i;
  return y[n - 1] == 0.5f * (n - 1) ? 0 : 1;
}
