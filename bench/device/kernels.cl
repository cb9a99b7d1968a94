// The standard workloads in OpenCL C: the code of the Ferry kernels with 32-bit indices, `restrict` and no
// bounds checks. Each range is exact, so no item tests whether it is inside.
#define INPUT global const float* restrict
#define OUTPUT global float* restrict

kernel void triad(float scale, INPUT b, INPUT c, OUTPUT a) {
  const size_t i = get_global_id(0);
  a[i] = b[i] + scale * c[i];
}

// Each item adds many products, and a tree in local memory adds the items' sums. A GPU wants neighbouring
// items to read neighbouring addresses, and a CPU wants each item to read one stretch.
// The hint keeps Intel's CPU driver from vectorizing across items too, which would take gathers.
kernel __attribute__((reqd_work_group_size(DOT_GROUP, 1, 1), vec_type_hint(float16)))
void dot_product(int n, INPUT a, INPUT b, OUTPUT sums) {
  local float partial[DOT_GROUP];
  const int item = get_global_id(0), items = get_global_size(0), place = get_local_id(0);
#if IS_GPU
  const int vectors = n / 4, whole = vectors * 4;
  float4 four = 0;
  for (int i = item; i < vectors; i += items) four += ((global const float4*)a)[i] * ((global const float4*)b)[i];
#else
  const int vectors = n / 16, whole = vectors * 16, each = (vectors + items - 1) / items;
  float16 wide = 0;
  for (int i = item * each; i < min(vectors, (item + 1) * each); ++i)
    wide += ((global const float16*)a)[i] * ((global const float16*)b)[i];
  const float4 four = wide.lo.lo + wide.lo.hi + wide.hi.lo + wide.hi.hi;
#endif
  const float rest = whole + item < n ? a[whole + item] * b[whole + item] : 0;
  partial[place] = four.x + four.y + four.z + four.w + rest;
  for (int distance = DOT_GROUP / 2; distance > 0; distance /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (place < distance) partial[place] += partial[place + distance];
  }
  if (place == 0) sums[get_group_id(0)] = partial[0];
}

kernel void mandelbrot(int h, int w, int limit, global int* restrict image) {
  const int row = get_global_id(1), column = get_global_id(0);
  const float cx = 3.f * column / w - 2, cy = 2.f * row / h - 1;
  float x = 0, y = 0;
  int k = 0;
  for (; k < limit && x * x + y * y < 4; ++k) {
    const float next_x = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next_x;
  }
  image[row * w + column] = k;
}

float normal_cdf(float d) {
  const float k = 1 / (1 + 0.2316419f * fabs(d));
  const float series =
      k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  const float tail = 0.39894228f * exp(-0.5f * d * d) * series;
  return d > 0 ? 1 - tail : tail;
}

kernel void black_scholes(float rate, float volatility, INPUT spot, INPUT strike, INPUT years, OUTPUT price) {
  const size_t i = get_global_id(0);
  const float spread = volatility * sqrt(years[i]);
  const float d1 = (log(spot[i] / strike[i]) + (rate + 0.5f * volatility * volatility) * years[i]) / spread;
  price[i] = spot[i] * normal_cdf(d1) - strike[i] * exp(-rate * years[i]) * normal_cdf(d1 - spread);
}

kernel void nbody(int n, float softening, INPUT x, INPUT y, INPUT z, INPUT mass, OUTPUT ax, OUTPUT ay, OUTPUT az) {
  const size_t i = get_global_id(0);
  float sx = 0, sy = 0, sz = 0;
  for (int j = 0; j < n; ++j) {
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

kernel void life(int h, int w, global const uchar* restrict cells, global uchar* restrict next) {
  const int y = get_global_id(1), x = get_global_id(0);
  const int up = (y + h - 1) % h * w, row = y * w, down = (y + 1) % h * w;
  const int left = (x + w - 1) % w, right = (x + 1) % w;
  const int around = cells[up + left] + cells[up + x] + cells[up + right] + cells[row + left] +
                     cells[row + right] + cells[down + left] + cells[down + x] + cells[down + right];
  next[row + x] = (around == 3) | ((around == 2) & cells[row + x]); // a CPU would mispredict branches here
}

// The range covers the border too, since the interior's sides have no good divisors for a group.
kernel void heat_step(int h, int w, INPUT u, OUTPUT next) {
  const size_t y = get_global_id(1), x = get_global_id(0), i = y * w + x;
  if (y > 0 && y < h - 1 && x > 0 && x < w - 1)
    next[i] = 0.2f * (u[i] + u[i - w] + u[i + w] + u[i - 1] + u[i + 1]);
}

kernel void matmul(int n, INPUT a, INPUT b, OUTPUT c) {
  const int y = get_global_id(1), x = get_global_id(0);
  float total = 0;
  for (int k = 0; k < n; ++k) total += a[y * n + k] * b[k * n + x];
  c[y * n + x] = total;
}

kernel void kmeans(int dimension, int k, INPUT points, INPUT centres, global int* restrict label) {
  const int i = get_global_id(0);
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

// The group workloads.
#define GROUP_KERNEL(x, y) kernel __attribute__((reqd_work_group_size(x, y, 1))) void

GROUP_KERNEL(TILE, TILE) group_matmul(int n, INPUT a, INPUT b, OUTPUT c) {
  local float left[TILE][TILE], right[TILE][TILE];
  const int y = get_local_id(1), x = get_local_id(0), row = get_global_id(1), column = get_global_id(0);
  float total = 0;
  for (int start = 0; start < n; start += TILE) {
    left[y][x] = a[row * n + start + x];
    right[y][x] = b[(start + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; ++k) total += left[y][k] * right[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + column] = total;
}

GROUP_KERNEL(GROUP, 1) tree_sum(INPUT values, OUTPUT totals) {
  local float partial[GROUP];
  const int i = get_local_id(0);
  partial[i] = values[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int distance = GROUP / 2; distance > 0; distance /= 2) {
    if (i < distance) partial[i] += partial[i + distance];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (i == 0) totals[get_group_id(0)] = partial[0];
}

GROUP_KERNEL(GROUP, 1) group_scan(INPUT values, OUTPUT running) {
  local float partial[GROUP];
  const int i = get_local_id(0);
  partial[i] = values[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int distance = 1; distance < GROUP; distance *= 2) {
    const float before = i >= distance ? partial[i - distance] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    partial[i] += before;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  running[get_global_id(0)] = partial[i];
}

GROUP_KERNEL(GROUP, 1) histogram(int n, global const uchar* restrict bytes, global int* restrict counts) {
  local int own[GROUP];
  own[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) atomic_inc(&own[bytes[i]]);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&counts[get_local_id(0)], own[get_local_id(0)]);
}
