// Blurs or sharpens a PNG or JPEG, or finds its edges.
#include "common/image_file.hpp"
#include "common/program.hpp"

#include <ferry/ferry.hpp>

#include <cmath>
#include <cstdio>
#include <filesystem>
#include <stdexcept>

namespace {

using example::image;
using ferry::index_t;
using plane = ferry::array<float, 2>; // one channel, from 0 to 255

/// Positions outside read the nearest pixel.
float at(const plane& p, index_t y, index_t x) {
  return p(std::clamp<index_t>(y, 0, p.extent(0) - 1), std::clamp<index_t>(x, 0, p.extent(1) - 1));
}

/// A Gaussian, along the rows and then along the columns.
plane blur(const plane& source, float sigma) {
  const int reach = std::ceil(3 * sigma);
  std::vector<float> weights;
  float total = 0;
  for (int k = -reach; k <= reach; ++k) total += weights.emplace_back(std::exp(-k * k / (2 * sigma * sigma)));

  const auto pass = [&](const plane& p, auto neighbour) {
    return ferry::generate(p.shape(), [&](index_t y, index_t x) {
      float sum = 0;
      for (int k = -reach; k <= reach; ++k) sum += weights[k + reach] * neighbour(p, y, x, k);
      return sum / total;
    });
  };
  const plane rows =
      pass(source, [](const plane& p, index_t y, index_t x, int k) { return at(p, y, x + k); });
  return pass(rows, [](const plane& p, index_t y, index_t x, int k) { return at(p, y + k, x); });
}

/// An unsharp mask: adds once more the detail that a blur would remove.
plane sharpen(const plane& p, float sigma) {
  const plane soft = blur(p, sigma);
  return ferry::generate(p.shape(), [=](index_t y, index_t x) { return 2 * p(y, x) - soft(y, x); });
}

/// The length of the Sobel gradient, after a blur that quiets noise.
plane edges(const plane& source, float sigma) {
  const plane p = blur(source, sigma);
  return ferry::generate(p.shape(), [=](index_t y, index_t x) {
    const auto column = [&](index_t c) { return at(p, y - 1, c) + 2 * at(p, y, c) + at(p, y + 1, c); };
    const auto row = [&](index_t r) { return at(p, r, x - 1) + 2 * at(p, r, x) + at(p, r, x + 1); };
    const float dx = column(x + 1) - column(x - 1), dy = row(y + 1) - row(y - 1);
    return std::sqrt(dx * dx + dy * dy);
  });
}

/// Colours are weighted by their alpha, so that those of transparent pixels do not bleed into the rest.
image apply(const std::string& name, const image& source, float sigma) {
  const auto filter = name == "blur" ? blur : name == "sharpen" ? sharpen : edges;
  const ferry::shape<2> size{source.extent(0), source.extent(1)};
  const index_t channels = source.extent(2), colours = channels < 3 ? 1 : 3;
  const bool has_alpha = channels > colours;

  const plane alpha = ferry::generate(
      size, [=](index_t y, index_t x) { return has_alpha ? source(y, x, colours) / 255.f : 1.f; });
  const plane new_alpha = has_alpha && filter != edges ? filter(alpha, sigma) : alpha;

  const image result(source.shape());
  for (index_t c = 0; c < colours; ++c) {
    const plane filtered = filter(
        ferry::generate(size, [=](index_t y, index_t x) { return source(y, x, c) * alpha(y, x); }), sigma);
    ferry::for_each(size, [=](index_t y, index_t x) {
      result(y, x, c) = new_alpha(y, x) > 0 ? example::to_byte(filtered(y, x) / new_alpha(y, x)) : 0;
    });
  }
  if (has_alpha)
    ferry::for_each(
        size, [=](index_t y, index_t x) { result(y, x, colours) = example::to_byte(255 * new_alpha(y, x)); });
  return result;
}

} // namespace

int main(int argc, char** argv) {
  std::string input, output = "filtered.png", filter = "blur";
  double sigma = 2;
  bool overwrite_input = false;
  example::program program("Blurs or sharpens a PNG or JPEG image, or finds its edges.");
  program.option("input", input, "A PNG or JPEG file: grey or RGB, with or without alpha");
  program.option("-o,--output", output, "A PNG or JPEG file; JPEG drops alpha");
  program.choice("-f,--filter", filter, {"blur", "sharpen", "edges"}, "What to do");
  program.option("--sigma", sigma, 0.1, 200, "The scale of the filter, in pixels");
  program.flag("--overwrite-input", overwrite_input, "Allow the output to be the input file");
  return program.run(argc, argv, [&] {
    example::check_output_name(output);
    std::error_code missing;
    if (!overwrite_input && std::filesystem::equivalent(input, output, missing))
      throw std::runtime_error("'" + output +
                               "' is the input. Name another with -o, or pass --overwrite-input");

    const image source = example::load_image(input);
    image result;
    const double time = example::milliseconds([&] { result = apply(filter, source, sigma); });
    std::printf("Filtered %d x %d pixels in %.0f ms, with compilation.\n", int(source.extent(1)),
                int(source.extent(0)), time);
    example::save_image(output, result);
  });
}
