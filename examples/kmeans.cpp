// Finds clusters among points with k-means, and draws them.
#include "common/image_file.hpp"
#include "common/program.hpp"
#include "common/random.hpp"

#include <ferry/ferry.hpp>

#include <cstdio>
#include <stdexcept>

namespace {

using ferry::index_t;
using matrix = ferry::array<float, 2>; // one point to a row

constexpr float blob_spread = 0.03f;

/// Round blobs, whose middles lie on a sunflower spiral in the first two dimensions.
matrix make_points(int count, int dimension, int blobs) {
  return ferry::generate({count, dimension}, [=](index_t i, index_t d) {
    const int blob = i % blobs;
    const float radius = 0.42f * std::sqrt((blob + 0.5f) / blobs), angle = 2.39996f * blob;
    const float middle = d < 2 ? 0.5f + radius * std::cos(angle + d * std::numbers::pi_v<float> / 2) : 0.5f;
    return middle + blob_spread * example::normal(i * dimension + d, 0);
  });
}

struct match {
  float distance; ///< squared
  index_t index;
};

/// The closest to point `i` among the first `k` centres. All items read the centres alike, so a GPU gets them
/// in constant memory if they fit.
match nearest(const matrix& points, index_t i, const matrix& centres, index_t k) {
  match best{INFINITY, 0};
  for (index_t c = 0; c < k; ++c) {
    float distance = 0;
    for (index_t d = 0; d < points.extent(1); ++d) {
      const float gap = points(i, d) - centres(c, d);
      distance += gap * gap;
    }
    if (distance < best.distance) best = {distance, c};
  }
  return best;
}

/// Each centre starts at the point that is farthest from those before it.
matrix first_centres(const matrix& points, int k) {
  const matrix centres(k, points.extent(1));
  for (int c = 0; c < k; ++c) {
    const match farthest = ferry::reduce(
        points.extent(0), match{0, 0}, [](match a, match b) { return b.distance > a.distance ? b : a; },
        [=](index_t i) { return match{nearest(points, i, centres, c).distance, i}; });
    centres.slice(c, c + 1).assign(points.slice(farthest.index, farthest.index + 1));
  }
  return centres;
}

/// Labels each point with its nearest centre, and counts the labels that changed.
int assign(const matrix& points, const matrix& centres, const ferry::array<int>& label) {
  return ferry::sum(label.size(), [=](index_t i) {
    const int before = label[i];
    label[i] = nearest(points, i, centres, centres.extent(0)).index;
    return int{label[i] != before};
  });
}

/// Moves each centre to the mean of its points. A group adds up one coordinate of some points in shared
/// memory. The sums are in fixed point, so that their order does not matter.
void move_centres(const matrix& points, const matrix& centres, const ferry::array<int>& label) {
  constexpr float unit = 1 << 24;
  constexpr index_t items = 256, run = 16 * items;
  const index_t k = centres.extent(0), dimension = centres.extent(1), count = label.size();
  const ferry::array<std::int64_t, 2> total(k, dimension + 1); // the last column counts the points
  ferry::for_each_group({dimension + 1, ferry::ceil_div(count, run)}, {1, items}, [=](ferry::item<2> it) {
    auto partial = ferry::shared<std::int64_t>(it, k);
    const index_t d = it.group[0], start = it.group[1] * run;
    for (index_t i = start + it.local[1]; i < std::min(start + run, count); i += items)
      ferry::atomic_add(partial[label[i]], d < dimension ? int(points(i, d) * unit) : 1);
    it.barrier();
    for (index_t c = it.local[1]; c < k; c += items) ferry::atomic_add(total(c, d), partial[c]);
  });
  ferry::for_each(centres.shape(), [=](index_t c, index_t d) {
    if (const double members = total(c, dimension); members > 0) centres(c, d) = total(c, d) / members / unit;
  });
}

/// The first two dimensions. The hue is the label, and the brightness is the density.
ferry::array<example::rgb, 2> plot(const matrix& points, const ferry::array<int>& label, int k, int size) {
  const ferry::array<int, 2> hits(size, size), owner(size, size);
  for (index_t i = 0; i < label.size(); ++i) {
    const int x = points(i, 0) * size, y = points(i, 1) * size;
    if (x < 0 || x >= size || y < 0 || y >= size) continue;
    ++hits(y, x);
    owner(y, x) = label[i];
  }
  const float exposure = 0.7f * size * size / label.size();
  return ferry::generate(hits.shape(), [=](index_t y, index_t x) {
    const float brightness = 255 * (1 - std::exp(-exposure * hits(y, x)));
    const auto channel = [&](float phase) {
      const float hue = 2 * std::numbers::pi_v<float> * (float(owner(y, x)) / k + phase);
      return example::to_byte(12 + brightness * (0.58f + 0.42f * std::cos(hue)));
    };
    return example::rgb{channel(0), channel(1 / 3.f), channel(2 / 3.f)};
  });
}

} // namespace

int main(int argc, char** argv) {
  int count = 1000000, dimension = 2, k = 16, limit = 100, size = 900;
  std::string output = "kmeans.png";
  example::program program("Clusters random blobs of points with k-means, and draws the clusters.");
  program.option("--points", count, 1, 100000000, "How many points");
  program.option("--dimension", dimension, 2, 1024, "Coordinates to a point");
  program.option("-k,--clusters", k, 1, 1024, "How many clusters");
  program.option("--iterations", limit, 1, 1000000, "The most iterations");
  program.option("--size", size, 1, 8192, "The picture's side, in pixels");
  program.option("-o,--output", output, "A PNG or JPEG file");
  return program.run(argc, argv, [&] {
    if (k > count) throw std::runtime_error("--clusters must not be more than --points");
    example::check_output_name(output);
    const matrix points = make_points(count, dimension, k), centres = first_centres(points, k);
    const ferry::array<int> label(count);
    label.fill(-1);

    int iterations = 0;
    const double time = example::milliseconds([&] {
      for (; iterations < limit && assign(points, centres, label) > 0; ++iterations)
        move_centres(points, centres, label);
    });
    const double squares =
        ferry::sum(count, [=](index_t i) { return nearest(points, i, centres, k).distance; });
    std::printf("%s after %d iterations and %.0f ms, with compilation.\n",
                iterations < limit ? "Converged" : "Stopped", iterations, time);
    std::printf("The clusters have a spread of %.3f, and the blobs were made with %.3f.\n",
                std::sqrt(squares / count / dimension), blob_spread);
    example::save_image(output, plot(points, label, k, size));
  });
}
