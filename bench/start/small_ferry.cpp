// A whole small program, the same as small_openmp.cpp.
#include <ferry/ferry.hpp>

int main(int argc, char**) {
  const int n = argc << 16;
  const ferry::array<float> y(n);
  ferry::for_each(n, [=](ferry::index_t i) { y[i] += 0.5f * i; });
  return y[n - 1] == 0.5f * (n - 1) ? 0 : 1;
}
