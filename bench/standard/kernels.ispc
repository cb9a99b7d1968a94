// The standard workloads in ISPC. Each function does one row, or the items from `first` up to `last`.

export void ispc_triad(uniform int first, uniform int last, uniform float scale, const uniform float b[],
                       const uniform float c[], uniform float a[]) {
  foreach (i = first ... last) a[i] = b[i] + scale * c[i];
}

export uniform float ispc_dot(uniform int first, uniform int last, const uniform float a[],
                              const uniform float b[]) {
  float total = 0;
  foreach (i = first ... last) total += a[i] * b[i];
  return reduce_add(total);
}

static inline int escape_time(float cx, float cy, uniform int limit) {
  float x = 0, y = 0;
  int k = 0;
  for (; k < limit && x * x + y * y < 4; ++k) {
    const float next_x = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next_x;
  }
  return k;
}

export void ispc_mandelbrot(uniform int y, uniform int h, uniform int w, uniform int limit,
                            uniform int image[]) {
  foreach (x = 0 ... w) image[y * w + x] = escape_time(3.f * x / w - 2, 2.f * y / h - 1, limit);
}

static inline float normal_cdf(float d) {
  const float k = 1 / (1 + 0.2316419f * abs(d));
  const float series =
      k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  const float tail = 0.39894228f * exp(-0.5f * d * d) * series;
  return d > 0 ? 1 - tail : tail;
}

export void ispc_black_scholes(uniform int first, uniform int last, uniform float rate,
                               uniform float volatility, const uniform float spot[],
                               const uniform float strike[], const uniform float years[],
                               uniform float price[]) {
  foreach (i = first ... last) {
    const float spread = volatility * sqrt(years[i]);
    const float d1 = (log(spot[i] / strike[i]) + (rate + 0.5f * volatility * volatility) * years[i]) / spread;
    price[i] = spot[i] * normal_cdf(d1) - strike[i] * exp(-rate * years[i]) * normal_cdf(d1 - spread);
  }
}

export void ispc_nbody(uniform int first, uniform int last, uniform int n, uniform float softening,
                       const uniform float x[], const uniform float y[], const uniform float z[],
                       const uniform float mass[], uniform float ax[], uniform float ay[],
                       uniform float az[]) {
  foreach (i = first ... last) {
    float sx = 0, sy = 0, sz = 0;
    for (uniform int j = 0; j < n; ++j) {
      const float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
      const float inverse = 1 / sqrt(dx * dx + dy * dy + dz * dz + softening);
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

export void ispc_life(uniform int y, uniform int h, uniform int w, const uniform uint8 cells[],
                      uniform uint8 next[]) {
  const uniform int up = (y + h - 1) % h * w, row = y * w, down = (y + 1) % h * w;
  foreach (x = 0 ... w) {
    const int left = x == 0 ? w - 1 : x - 1, right = x == w - 1 ? 0 : x + 1; // three times as fast as % here
    const int around = cells[up + left] + cells[up + x] + cells[up + right] + cells[row + left] +
                       cells[row + right] + cells[down + left] + cells[down + x] + cells[down + right];
    next[row + x] = select(or(around == 3, and(around == 2, cells[row + x] != 0)), 1, 0);
  }
}

export void ispc_heat(uniform int y, uniform int w, const uniform float u[], uniform float next[]) {
  foreach (x = 1 ... w - 1) {
    const int i = y * w + x;
    next[i] = 0.2f * (u[i] + u[i - w] + u[i + w] + u[i - 1] + u[i + 1]);
  }
}

export void ispc_matmul(uniform int y, uniform int n, const uniform float a[], const uniform float b[],
                        uniform float c[]) {
  foreach (x = 0 ... n) {
    float total = 0;
    for (uniform int k = 0; k < n; ++k) total += a[y * n + k] * b[k * n + x];
    c[y * n + x] = total;
  }
}

export void ispc_kmeans(uniform int first, uniform int last, uniform int dimension, uniform int k,
                        const uniform float points[], const uniform float centres[], uniform int label[]) {
  foreach (i = first ... last) {
    float least = floatbits(0x7f800000);
    int nearest = 0;
    for (uniform int c = 0; c < k; ++c) {
      float distance = 0;
      for (uniform int d = 0; d < dimension; ++d) {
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

export void ispc_increment(uniform int first, uniform int last, uniform int count[]) {
  foreach (i = first ... last) count[i] += 1;
}
