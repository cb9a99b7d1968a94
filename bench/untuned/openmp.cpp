#include "untuned/kernels.hpp"

#include <list>
#include <span>

namespace bench::untuned {
namespace {

/// A pointer with row-major indexing and no checks.
template <class T, int Rank>
struct view {
  T& operator()(auto... indices) const {
    std::ptrdiff_t offset = 0;
    int axis = 0;
    ((offset = offset * extents[axis++] + indices), ...);
    return data[offset];
  }
  std::span<const T> read() const { return {data, size}; }

  T* data;
  std::size_t size;
  std::ptrdiff_t extents[Rank];
};

// Each thread gets its own copy of the body, so that the compiler can keep its captures in registers.
struct with_openmp {
  template <class T>
  static auto make(buffer<T> values, auto... extents) {
    static std::list<buffer<T>> kept;
    buffer<T>& own = kept.emplace_back(std::move(values));
    return view<T, sizeof...(extents)>{own.data(), own.size(), {extents...}};
  }

  static void loop(int n, auto body) {
#pragma omp parallel for simd firstprivate(body)
    for (int i = 0; i < n; ++i) body(i);
  }

  static void loop(int h, int w, auto body) {
#pragma omp parallel for firstprivate(body, w)
    for (int y = 0; y < h; ++y) {
#pragma omp simd
      for (int x = 0; x < w; ++x) body(y, x);
    }
  }
};

const registration rows = all_rows<with_openmp>();

} // namespace
} // namespace bench::untuned
