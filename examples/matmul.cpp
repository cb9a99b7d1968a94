// Multiplies matrices as a CUDA programmer would: each group moves square tiles through shared memory.
#include "common/program.hpp"
#include "common/random.hpp"

#include <ferry/ferry.hpp>

#include <cstdio>

namespace {

using ferry::index_t;
using matrix = ferry::array<float, 2>;

constexpr int tile = 16;

void multiply(const matrix& a, const matrix& b, const matrix& c) {
  const index_t rows = c.extent(0), columns = c.extent(1), depth = a.extent(1);
  const ferry::shape<2> groups(ferry::ceil_div(rows, tile), ferry::ceil_div(columns, tile));
  ferry::for_each_group(groups, {tile, tile}, [=](ferry::item<2> it) {
    auto left = ferry::shared<float>(it, {tile, tile}), right = ferry::shared<float>(it, {tile, tile});
    const auto [y, x] = it.local;
    const auto [row, column] = it.global;
    float total = 0;
    for (index_t start = 0; start < depth; start += tile) {
      // Items beyond an edge stay, since their neighbours need what they load.
      left(y, x) = row < rows && start + x < depth ? a(row, start + x) : 0;
      right(y, x) = start + y < depth && column < columns ? b(start + y, column) : 0;
      it.barrier();
      for (int k = 0; k < tile; ++k) total += left(y, k) * right(k, x);
      it.barrier();
    }
    if (row < rows && column < columns) c(row, column) = total;
  });
}

matrix random_matrix(int rows, int columns, int stream) {
  return ferry::generate({rows, columns},
                         [=](index_t y, index_t x) { return example::uniform(y * columns + x, stream); });
}

/// The largest relative distance from sums in double precision.
double worst_error(const matrix& a, const matrix& b, const matrix& c) {
  return ferry::reduce(
      c.shape(), 0.0, [](double p, double q) { return std::max(p, q); },
      [=](index_t y, index_t x) {
        double exact = 0;
        for (index_t k = 0; k < a.extent(1); ++k) exact += double(a(y, k)) * b(k, x);
        return std::abs(c(y, x) - exact) / exact;
      });
}

} // namespace

int main(int argc, char** argv) {
  int rows = 1000, depth = 1000, columns = 1000;
  example::program program("Multiplies two random matrices in tiles, and checks the product.");
  program.option("--rows", rows, 1, 16384, "The rows of the left matrix");
  program.option("--depth", depth, 1, 16384, "Its columns, and the rows of the right one");
  program.option("--columns", columns, 1, 16384, "The columns of the right matrix");
  return program.run(argc, argv, [&] {
    const matrix a = random_matrix(rows, depth, 0), b = random_matrix(depth, columns, 1), c(rows, columns);
    multiply(a, b, c); // compiles
    const double time = example::milliseconds([&] { multiply(a, b, c); });
    std::printf("%.1f ms, which is %.1f GFLOP/s.\n", time, 2e-6 * rows * depth * columns / time);
    std::printf("The largest relative error is %.7f.\n", worst_error(a, b, c));
  });
}
