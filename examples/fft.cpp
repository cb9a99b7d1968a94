// Draws the spectrogram of two tones and a chirp. Each group transforms one frame of the signal in shared
// memory, by Stockham's algorithm, which needs no reordering.
#include "common/image_file.hpp"
#include "common/program.hpp"

#include <ferry/ferry.hpp>

#include <bit>
#include <complex>
#include <cstdio>
#include <numbers>
#include <stdexcept>

namespace {

using ferry::index_t;
using complex = std::complex<float>;
using frames = ferry::array<complex, 2>; // one frame to a row

constexpr double turn = 2 * std::numbers::pi;

/// `direction` is -1 for the transform, and 1 for its inverse times the length.
frames transform(const frames& in, int direction) {
  const index_t n = in.extent(1), half = n / 2;
  const ferry::array<complex> roots =
      ferry::generate(half, [=](index_t k) { return complex(std::polar(1.0, direction * turn * k / n)); });
  const frames out(in.shape());
  ferry::for_each_group(in.extent(0), half, [=](ferry::item<1> it) {
    const index_t frame = it.group[0], i = it.local[0];
    auto values = ferry::shared<complex>(it, n, [&](index_t k) { return in(frame, k); });
    for (index_t span = 1; span < n; span *= 2) {
      const index_t k = i & (span - 1);
      const complex even = values[i], odd = values[i + half] * roots[k * (half / span)];
      it.barrier();
      values[2 * i - k] = even + odd;
      values[2 * i - k + span] = even - odd;
      it.barrier();
    }
    out(frame, i) = values[i];
    out(frame, i + half) = values[i + half];
  });
  return out;
}

/// The tones are at 1/8 and 1/3 of the sampling rate. Each frame has a Hann window.
frames record(int count, int n) {
  return ferry::generate({count, n}, [=](index_t frame, index_t k) {
    const double t = frame * n + k, chirp = 0.25 * t * t / (double(count) * n);
    const double sample =
        std::sin(turn * t / 8) + 0.1 * std::sin(turn * t / 3) + 0.3 * std::sin(turn * chirp);
    return complex(sample * (1 - std::cos(turn * k / n)) / 2);
  });
}

index_t loudest_bin(const frames& spectra) {
  index_t best = 0;
  for (index_t k = 1; k < spectra.extent(1) / 2; ++k)
    if (std::norm(spectra(0, k)) > std::norm(spectra(0, best))) best = k;
  return best;
}

/// Time runs to the right, and frequency upwards. The brightness spans 60 decibels.
ferry::array<example::rgb, 2> plot(const frames& spectra) {
  const index_t n = spectra.extent(1);
  return ferry::generate({n / 2, spectra.extent(0)}, [=](index_t y, index_t frame) {
    const float level = 255 * (1 + std::log10(std::abs(spectra(frame, n / 2 - 1 - y)) * 4 / n + 1e-3f) / 3);
    return example::rgb{example::to_byte(1.5f * level), example::to_byte(level * level / 255),
                        example::to_byte(40 + level / 3)};
  });
}

} // namespace

int main(int argc, char** argv) {
  int n = 1024, count = 1000;
  std::string output = "fft.png";
  example::program program("Transforms the frames of a test signal, and draws its spectrogram.");
  program.option("--length", n, 8, 2048, "Samples in a frame, a power of two");
  program.option("--frames", count, 1, 16384, "How many frames");
  program.option("-o,--output", output, "A PNG or JPEG file");
  return program.run(argc, argv, [&] {
    if (!std::has_single_bit(unsigned(n))) throw std::runtime_error("--length must be a power of two");
    example::check_output_name(output);
    const frames signal = record(count, n), spectra = transform(signal, -1);
    frames back;
    const double time = example::milliseconds([&] { back = transform(spectra, 1); });
    const float error = ferry::reduce(
        signal.shape(), 0.f, [](float a, float b) { return std::max(a, b); },
        [=](index_t frame, index_t k) { return std::abs(back(frame, k) / float(n) - signal(frame, k)); });
    std::printf("The loudest tone is at %.3f of the sampling rate.\n", double(loudest_bin(spectra)) / n);
    std::printf("The inverse took %.1f ms, and is off by %.7f.\n", time, error);
    example::save_image(output, plot(spectra));
  });
}
