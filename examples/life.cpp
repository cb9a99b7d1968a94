// Conway's Game of Life on a torus. The picture shows live cells, and the fading trails of dead ones.
#include "common/image_file.hpp"
#include "common/program.hpp"
#include "common/random.hpp"

#include <ferry/ferry.hpp>

#include <cstdio>

namespace {

using ferry::index_t;
using grid = ferry::array<std::uint8_t, 2>;

grid first_generation(int h, int w, const std::string& pattern) {
  if (pattern == "random")
    return ferry::generate(
        {h, w}, [=](index_t y, index_t x) -> std::uint8_t { return example::uniform(y * w + x, 0) < 0.3f; });
  const std::string_view drawing = pattern == "glider" ? ".#./..#/###" : ".##/##./.#.";
  const grid cells(h, w);
  for (int y = 0; y < 3; ++y)
    for (int x = 0; x < 3; ++x) cells(h / 2 + y - 1, w / 2 + x - 1) = drawing[y * 4 + x] == '#';
  return cells;
}

void advance(const grid& cells, const grid& next, const grid& trail) {
  const index_t h = cells.extent(0), w = cells.extent(1);
  ferry::for_each({h, w}, [=](index_t y, index_t x) {
    int block = 0; // the cell and its eight neighbours
    for (int dy = -1; dy <= 1; ++dy)
      for (int dx = -1; dx <= 1; ++dx) block += cells((y + dy + h) % h, (x + dx + w) % w);
    next(y, x) = block == 3 || (block == 4 && cells(y, x));
    trail(y, x) = cells(y, x) ? 200 : trail(y, x) * 31 / 32;
  });
}

} // namespace

int main(int argc, char** argv) {
  int w = 512, h = 320, generations = 1000, zoom = 3;
  std::string pattern = "random", output = "life.png";
  example::program program("Runs the Game of Life on a grid that wraps, and draws the last generation.");
  program.option("--width", w, 3, 16384, "In cells");
  program.option("--height", h, 3, 16384, "In cells");
  program.option("--generations", generations, 0, 100000000, "How many steps");
  program.choice("--pattern", pattern, {"random", "glider", "r-pentomino"}, "What to start from");
  program.option("--zoom", zoom, 1, 16, "Pixels to a cell's side, lowered to keep within 16384 pixels");
  program.option("-o,--output", output, "A PNG or JPEG file");
  return program.run(argc, argv, [&] {
    example::check_output_name(output);
    grid cells = first_generation(h, w, pattern), next(h, w), trail(h, w);
    const double time = example::milliseconds([&] {
      for (int step = 0; step < generations; ++step) {
        advance(cells, next, trail);
        cells.swap(next);
      }
    });
    const int alive = ferry::sum({h, w}, [=](index_t y, index_t x) { return int{cells(y, x)}; });
    std::printf("%d cells are alive after %d generations, which took %.0f ms with compilation.\n", alive,
                generations, time);

    zoom = std::min(zoom, 16384 / std::max(h, w));
    example::save_image(output, ferry::generate({h * zoom, w * zoom}, [=](index_t y, index_t x) {
                          return example::glow(cells(y / zoom, x / zoom) ? 1
                                                                         : trail(y / zoom, x / zoom) / 300.f);
                        }));
  });
}
