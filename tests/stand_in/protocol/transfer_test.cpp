#include "backends/cuda/stream.hpp"
#include "stand_in/protocol/harness.hpp"

#include <random>
#include <thread>

namespace protocol {
namespace {

using cuda::staging_bytes;

std::int64_t waits() {
  return count(either("cuStreamSynchronize", "hipStreamSynchronize")) +
         count(either("cuEventSynchronize", "hipEventSynchronize"));
}

TEST(transfers, sizes_around_the_staging_buffers) {
  bench b;
  const device_address memory = b.allocate(6 * staging_bytes);
  for (const std::size_t buffers : {0, 1, 2, 3, 5}) {
    for (const int extra : {-64, -1, 0, 1, 63}) {
      if (buffers == 0 && extra <= 0) continue;
      const std::size_t size = buffers * staging_bytes + extra;
      const bytes sent = random_bytes(size, size);
      const std::int64_t up = count("bytes_to_device"), down = count("bytes_to_host");
      bytes source = sent, received(size + 2, 9);
      b.stream->upload(memory + 3, source.data(), size);
      std::ranges::fill(source, 0);
      b.stream->download(&received[1], memory + 3, size);
      EXPECT_FALSE(b.stream->finish());
      EXPECT_TRUE(std::equal(sent.begin(), sent.end(), &received[1])) << size;
      EXPECT_TRUE(received.front() == 9 && received.back() == 9) << size;
      EXPECT_EQ(count("bytes_to_device") - up, size);
      EXPECT_EQ(count("bytes_to_host") - down, size);
    }
  }
}

TEST(transfers, small_ones_do_not_wait) {
  bench b;
  constexpr int size = 10000;
  const device_address memory = b.allocate(size * sizeof(int));
  std::vector<int> received(size);
  for (int round = 0; round < 5; ++round) {
    const std::int64_t before = waits();
    for (int k = 0; k < size; ++k) {
      const int value = k + round;
      b.stream->upload(memory + k * sizeof value, &value, sizeof value);
      b.stream->download(&received[k], memory + k * sizeof value, sizeof value);
    }
    EXPECT_EQ(waits(), before);
    b.stream->finish();
    for (int k = 0; k < size; ++k) ASSERT_EQ(received[k], k + round);
  }
}

TEST(transfers, a_large_one_keeps_a_piece_in_flight) {
  bench b;
  const std::int64_t before = waits();
  b.holding(bytes(8 * staging_bytes));
  EXPECT_EQ(waits() - before, 6);
}

/// Compares a random mix of operations with the same on the host.
void run_mix(unsigned seed) {
  bench b;
  constexpr std::size_t half = 3 * staging_bytes;
  const bytes source = random_bytes(2 * half, seed);
  bytes model = source, expected(2 * half), received(2 * half);
  const device_address memory = b.holding(model);
  std::mt19937 random(seed);
  for (int step = 0; step < 300; ++step) {
    const std::size_t size = 1 + random() % (half >> random() % 16);
    const std::size_t low = random() % (half - size + 1), high = half + random() % (half - size + 1);
    const std::size_t at = random() % 2 ? low : high, other = low + high - at;
    switch (random() % 9) {
    case 0: b.stream->finish(); break;
    case 1:
      b.stream->fill(memory + at, step, size);
      std::fill_n(&model[at], size, step);
      break;
    case 2:
      b.stream->copy(memory + at, memory + other, size);
      std::copy_n(&model[other], size, &model[at]);
      break;
    case 3:
    case 4:
    case 5:
      b.stream->upload(memory + at, &source[other], size);
      std::copy_n(&source[other], size, &model[at]);
      break;
    default:
      b.stream->download(&received[other], memory + at, size);
      std::copy_n(&model[at], size, &expected[other]);
    }
  }
  EXPECT_TRUE(b.read<std::uint8_t>(memory, model.size()) == model) << "seed " << seed;
  EXPECT_TRUE(received == expected) << "seed " << seed;
}

TEST(transfers, a_mix_keeps_its_order) {
  for (unsigned seed = 0; seed < 4; ++seed) run_mix(seed);
}

TEST(transfers, threads_with_streams_of_their_own) {
  discover();
  const auto before = live_objects();
  std::vector<std::jthread> threads(4);
  for (unsigned k = 0; k < threads.size(); ++k) threads[k] = std::jthread(run_mix, 10 + k);
  threads.clear();
  EXPECT_EQ(live_objects(), before);
}

TEST(transfers, a_stream_passes_between_threads) {
  bench b;
  const bytes sent = random_bytes(1000, 0);
  device_address memory;
  std::jthread([&] { memory = b.holding(sent); }).join();
  EXPECT_EQ(b.read<std::uint8_t>(memory, sent.size()), sent);
}

TEST(transfers, a_destroyed_stream_completes_its_work_and_delivers_nothing) {
  bench b;
  const bytes sent = random_bytes(1000, 0);
  bytes abandoned(1000);
  const device_address memory = b.holding(sent);
  b.stream->download(abandoned.data(), memory, abandoned.size());
  b.stream = b.device.make_stream();
  EXPECT_EQ(b.read<std::uint8_t>(memory, sent.size()), sent);
  EXPECT_EQ(abandoned, bytes(1000));
}

} // namespace
} // namespace protocol
