// The standard workloads in OpenMP. Built without it, they are the serial reference.
// `firstprivate` tells the compiler that no store changes a pointer or a size. Inner loops have `simd` only
// where it makes g++ or clang faster.
#include "standard/formulas.hpp"
#include "standard/loops.hpp"

namespace bench::loops {

void triad(int n, float scale, const float* b, const float* c, float* a) {
#pragma omp parallel for simd firstprivate(scale, a, b, c)
  for (int i = 0; i < n; ++i) a[i] = b[i] + scale * c[i];
}

float dot(int n, const float* a, const float* b) {
  float total = 0;
#pragma omp parallel for simd reduction(+ : total)
  for (int i = 0; i < n; ++i) total += a[i] * b[i];
  return total;
}

void mandelbrot(int h, int w, int limit, int* image) {
#pragma omp parallel for schedule(dynamic) firstprivate(h, w, limit, image)
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x) image[y * w + x] = escape_time(3.f * x / w - 2, 2.f * y / h - 1, limit);
}

void black_scholes(int n, float rate, float volatility, const float* spot, const float* strike,
                   const float* years, float* price) {
#pragma omp parallel for simd firstprivate(rate, volatility, spot, strike, years, price)
  for (int i = 0; i < n; ++i) price[i] = call_price(spot[i], strike[i], years[i], rate, volatility);
}

void nbody(int n, float softening, const float* x, const float* y, const float* z, const float* mass,
           float* ax, float* ay, float* az) {
#pragma omp parallel for firstprivate(n, softening, x, y, z, mass)
  for (int i = 0; i < n; ++i) {
    float sx = 0, sy = 0, sz = 0;
#pragma omp simd reduction(+ : sx, sy, sz)
    for (int j = 0; j < n; ++j) {
      const float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
      const float inverse = 1 / std::sqrt(dx * dx + dy * dy + dz * dz + softening);
      const float pull = mass[j] * inverse * inverse * inverse;
      sx += pull * dx;
      sy += pull * dy;
      sz += pull * dz;
    }
    ax[i] = sx;
    ay[i] = sy;
    az[i] = sz;
  }
}

void life(int h, int w, const std::uint8_t* cells, std::uint8_t* next) {
#pragma omp parallel for firstprivate(h, w, cells, next)
  for (int y = 0; y < h; ++y) {
    const std::uint8_t *up = cells + (y + h - 1) % h * w, *row = cells + y * w,
                       *down = cells + (y + 1) % h * w;
#pragma omp simd
    for (int x = 0; x < w; ++x) {
      const int left = (x + w - 1) % w, right = (x + 1) % w;
      const int around =
          up[left] + up[x] + up[right] + row[left] + row[right] + down[left] + down[x] + down[right];
      next[y * w + x] = (around == 3) | ((around == 2) & row[x]); // branches here would be mispredicted
    }
  }
}

void heat_step(int h, int w, const float* u, float* next) {
#pragma omp parallel for firstprivate(w, u, next)
  for (int y = 1; y < h - 1; ++y) {
#pragma omp simd
    for (int x = 1; x < w - 1; ++x) {
      const int i = y * w + x;
      next[i] = 0.2f * (u[i] + u[i - w] + u[i + w] + u[i - 1] + u[i + 1]);
    }
  }
}

void matmul(int n, const float* a, const float* b, float* c) {
#pragma omp parallel for firstprivate(n, a, b, c)
  for (int y = 0; y < n; ++y) {
    for (int x = 0; x < n; ++x) {
      float total = 0;
      for (int k = 0; k < n; ++k) total += a[y * n + k] * b[k * n + x];
      c[y * n + x] = total;
    }
  }
}

void kmeans(int n, int dimension, int k, const float* points, const float* centres, int* label) {
#pragma omp parallel for firstprivate(dimension, k, points, centres, label)
  for (int i = 0; i < n; ++i) {
    float least = INFINITY;
    int nearest = 0;
    for (int c = 0; c < k; ++c) {
      float distance = 0;
      for (int d = 0; d < dimension; ++d) {
        const float gap = points[i * dimension + d] - centres[c * dimension + d];
        distance += gap * gap;
      }
      if (distance < least) {
        least = distance;
        nearest = c;
      }
    }
    label[i] = nearest;
  }
}

void increment(int n, int* count) {
#pragma omp parallel for simd firstprivate(count)
  for (int i = 0; i < n; ++i) count[i] += 1;
}

} // namespace bench::loops
