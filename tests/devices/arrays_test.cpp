// An array stays where it was written, and only stale bytes move.
#include "transfers.hpp"

#include <complex>
#include <numeric>
#include <thread>

using namespace support;

namespace {

TEST(arrays, fifty_launches_copy_each_input_up_once_and_each_result_down_once) {
  const auto in = counting(items), total = counting(items);
  expect_moved(2 * bytes, 0, [&] {
    for (int round = 0; round < 50; ++round) ferry::for_each(items, [=](index_t i) { total[i] += in[i]; });
  });
  expect_moved(0, bytes, [&] {
    for (index_t i = 0; i < items; ++i) ASSERT_EQ(total[i], 51 * (i + 1));
    expect_counting(in, 0);
  });
}

TEST(arrays, fresh_zeros_are_not_sent) {
  const ferry::array<int> counted(300000);
  const ferry::array<std::complex<float>> waves(items);
  expect_moved(0, 0, [&] {
    add(counted, 2);
    ferry::for_each(items, [=](index_t i) { waves[i] += 1; });
  });
  EXPECT_EQ(counted.to_vector(), std::vector<int>(300000, 2));
  EXPECT_EQ(waves.to_vector(), std::vector<std::complex<float>>(items, 1));
}

TEST(arrays, what_is_wholly_overwritten_is_not_sent) {
  struct pair {
    int first, second;
  };
  const index_t h = 37, w = 50;
  const auto line = counting(items), flat = counting(h * w), either = counting(items);
  const auto plane = counting(h * w).reshape(h, w);
  const auto pairs = counting(2 * items).reinterpret<pair>();
  expect_moved(0, 0, [&] {
    ferry::for_each(items, [=](index_t i) { line[i] = int(i + 6); });
    ferry::for_each({h, w},
                    [=](index_t y, index_t x) { plane(y, x) = flat[y * w + x] = int(y * w + x + 6); });
    ferry::for_each(items, [=](index_t i) {
      pairs[i] = {int(2 * i + 6), int(2 * i + 7)};
      if (hash(i) % 2)
        either[i] = int(i + 6);
      else
        either[i] = int(hash(i) % 2 + i + 6);
    });
  });
  for (const auto& written : {line, flat, either, plane.reshape(h * w), pairs.reinterpret<int>()})
    expect_counting(written, 5);
}

TEST(arrays, what_is_partly_overwritten_keeps_the_rest) {
  const index_t n = 2 * items;
  check_writes(ferry::shape(items), counting(n),
               [](const auto& out) { return [=](index_t i) { out[i + 9] = -1; }; });
  check_writes(ferry::shape(items), counting(n),
               [](const auto& out) { return [=](index_t i) { out[2 * i] = -1; }; });
  check_writes(ferry::shape(n), counting(n), [](const auto& out) {
    return [=](index_t i) {
      if (i % 7) out[i] = -1;
    };
  });
  check_writes(ferry::shape(20, 40), counting(20 * 50).reshape(20, 50),
               [](const auto& out) { return [=](index_t y, index_t x) { out(y, x) = -1; }; });
}

TEST(arrays, a_failure_keeps_what_no_item_overwrote) {
  const auto out = counting(items), visits = counting(items);
  const ferry::array<int> in(600);
  add(visits, 0);
  expect_error<ferry::bounds_error>(
      [&] {
        ferry::for_each(items, [=](index_t i) {
          ++visits[i];
          out[i] = in[i] - 1;
        });
      },
      {"work item 600"});
  for (index_t i = 0; i < items; ++i) ASSERT_EQ(out[i], i < 600 ? -1 : i + 1) << i;
  expect_counting(visits.slice(0, 601), 1);
}

TEST(arrays, get_and_set_move_one_element) {
  const auto numbers = counting(items);
  add(numbers, 10);
  expect_moved(0, sizeof(int), [&] {
    EXPECT_EQ(numbers.get(7), 18);
    EXPECT_EQ(numbers.get(7), 18);
    numbers.set(9, -5);
  });
  expect_moved(sizeof(int), 0, [&] { add(numbers, 1); });
  EXPECT_EQ(numbers.slice(7, 11).to_vector(), (std::vector{19, 20, -4, 22}));
}

TEST(arrays, a_slice_moves_alone) {
  const auto numbers = counting(items);
  expect_moved(400, 0, [&] { add(numbers.slice(100, 200), 1); });
  expect_moved(200, 0, [&] { add(numbers.slice(150, 250), 1); });
  expect_moved(0, 80, [&] { EXPECT_EQ(numbers.slice(140, 160)[10], 153); });
  expect_moved(0, 520, [&] { EXPECT_EQ(numbers[249], 251); });
}

TEST(arrays, a_pointer_to_one_element_reaches_the_others) {
  const auto numbers = counting(items);
  add(numbers, 3);
  expect_counting(&numbers[0], items, 3);
}

TEST(arrays, reading_on_the_host_keeps_the_devices_copy) {
  const auto numbers = counting(items);
  add(numbers, 1);
  expect_moved(0, bytes, [&] {
    expect_counting(numbers, 1);
    EXPECT_EQ(numbers.to_vector().back(), items + 1);
    add(numbers, 1);
  });
}

TEST(arrays, guards_stay_current_across_launches) {
  const auto numbers = counting(items);
  const auto seen = numbers.read();
  add(numbers, 1);
  expect_counting(seen.data(), items, 1);
  const auto changed = numbers.write();
  for (int round = 1; round <= 3; ++round) {
    for (int& value : changed) value += 10;
    add(numbers, 1);
    expect_counting(seen.data(), items, 1 + 11 * round);
  }
  numbers.fill(7);
  EXPECT_EQ(changed[items - 1], 7);
}

TEST(arrays, fill_assign_and_clone_stay_on_the_device) {
  const auto numbers = counting(items), other = counting(items);
  add(numbers, 4);
  add(other, 0);
  ferry::array<int> copy;
  expect_moved(sizeof(int), 0, [&] {
    copy = numbers.clone();
    other.assign(numbers);
    other.slice(1, items).assign(other.slice(0, items - 1));
    numbers.fill(0);
    numbers.slice(3, 1000).fill(123456);
    add(copy, 1);
  });
  expect_counting(copy, 5);
  expect_counting(other.slice(1, items), 4);
  for (index_t i = 0; i < items; ++i) ASSERT_EQ(numbers[i], i >= 3 && i < 1000 ? 123456 : 0);
}

TEST(arrays, a_reference_shows_what_assign_and_fill_write) {
  const auto from = counting(items);
  add(from, 1);
  const ferry::array<int> to(items);
  const int& third = to[2];
  to.assign(from);
  EXPECT_EQ(third, 4);
  add(to.slice(10, 20), 1);
  const int& second = to.slice(0, 10)[1];
  to.fill(9);
  EXPECT_EQ(second, 9);
}

TEST(arrays, a_column_is_filled_and_copied_on_the_device) {
  const index_t h = 100, w = 203;
  const auto plane = counting(h * w).reshape(h, w);
  const auto bytes = ferry::generate({h, w}, [](index_t y, index_t x) { return std::uint8_t(y + x); });
  const auto column = [&](const auto& of, index_t x) { return of.section({0, x}, {h, 1}); };
  add(plane.reshape(h * w), 1);
  const counts counted;
  column(plane, 1).fill(-5);
  column(plane, 0).assign(column(plane, w - 2));
  const std::vector<std::uint8_t> last = column(bytes, w - 1).to_vector();
  EXPECT_LE(counted.uploaded() + counted.downloaded(), 2000); // with the closures
  for (index_t y = 0; y < h; ++y) {
    ASSERT_EQ(last[y], std::uint8_t(y + w - 1));
    ASSERT_EQ(plane(y, 0), y * w + w);
    ASSERT_EQ(plane(y, 1), -5);
    ASSERT_EQ(plane(y, 2), y * w + 4);
  }
}

TEST(arrays, a_choice_among_handles_leaves_the_inputs_alone) {
  const ferry::array<int> buffers[2] = {counting(items), counting(items)};
  const std::vector<int> steps(items, 1);
  const counts counted;
  for (int t = 0; t < 4; ++t)
    ferry::for_each(items,
                    [=, &steps](index_t i) { buffers[(t + 1) % 2][i] = buffers[t % 2][i] + steps[i]; });
  EXPECT_EQ(counted.downloaded(), 0);
  expect_counting(buffers[0], 4);
}

TEST(arrays, generated_values_and_totals_stay_on_the_device) {
  const ferry::array<index_t> total(1);
  ferry::array<index_t> shares;
  expect_moved(0, 0, [&] {
    const auto squares = ferry::generate(items, [](index_t i) { return i * i; });
    ferry::reduce_into(total, items, index_t(5), std::plus<>{}, [=](index_t i) { return squares[i]; });
    shares = ferry::generate(items, [=](index_t i) { return total[0] - squares[i]; });
  });
  EXPECT_EQ(shares.get(2), (items - 1) * items * (2 * items - 1) / 6 + 1);
}

TEST(arrays, prefetch_moves_early) {
  const auto numbers = counting(items);
  expect_moved(bytes, 0, [&] { numbers.prefetch(); });
  expect_moved(0, 0, [&] { add(numbers, 1); });
  expect_moved(0, bytes, [&] { numbers.prefetch(on_cpu().device); });
  expect_moved(0, 0, [&] { expect_counting(numbers, 1); });
}

TEST(arrays, the_cpu_fetches_what_it_reads_and_takes_what_it_writes) {
  const auto in = counting(items), out = counting(items), idle = counting(items);
  for (const auto& each : {in, out, idle}) add(each, 1);
  expect_moved(0, 2 * bytes,
               [&] { ferry::for_each(items, [=](index_t i) { out[i] += in[i] - int(i); }, on_cpu()); });
  expect_moved(bytes, 0, [&] { ferry::for_each(items, [=](index_t i) { idle[i] += out[i] - in[i]; }); });
  expect_counting(idle, 3);
}

ferry::array<int> global_numbers;

TEST(arrays, the_cpu_finds_those_that_it_did_not_capture) {
  global_numbers = counting(items);
  const std::vector listed{counting(items), counting(items)};
  for (const auto& each : {global_numbers, listed[0], listed[1]}) add(each, 1);
  ferry::for_each(items, [&](index_t i) { global_numbers[i] += listed[i % 2][i] - int(i); }, on_cpu());
  add(global_numbers, 1);
  expect_counting(std::exchange(global_numbers, {}), 4);
}

TEST(arrays, threads_share_one) {
  const auto numbers = counting(items);
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (index_t part = 0; part < 4; ++part)
      threads.emplace_back([own = numbers.slice(part * items / 4, (part + 1) * items / 4)] {
        for (int round = 0; round < 20; ++round) {
          add(own, 2);
          for (int& value : own.write()) --value;
        }
      });
  }
  expect_counting(numbers, 20);
}

/// Random steps on slices, on every device of the default one's kind and on the CPU, against a vector.
TEST(arrays, any_order_of_uses_gives_the_serial_result) {
  std::vector<ferry::device> places;
  for (const ferry::device one : {on_cpu().device, ferry::default_device()}) places.push_back(one);
  if (const char* second = std::getenv("SECOND_DEVICE")) places.push_back(ferry::find_device(second));
  const index_t n = 200;
  const auto numbers = counting(n);
  std::vector<int> model = numbers.to_vector();
  index_t seed = 0;
  const auto below = [&](index_t limit) { return index_t(hash(seed++) % limit); };
  for (int step = 0; step < 1500; ++step) {
    const index_t size = 1 + below(n / 2), first = below(n - size), other = below(n - size);
    const auto part = numbers.slice(first, first + size);
    const auto begin = model.begin() + first, end = begin + size;
    const ferry::options chosen{.device = places[below(index_t(places.size()))]};
    const std::vector<int> source(model.begin() + other, model.begin() + other + size);
    switch (below(9)) {
    case 0:
      add(part, step, chosen);
      std::for_each(begin, end, [&](int& value) { value += step; });
      break;
    case 1:
      ferry::for_each(size, [=](index_t i) { part[i] = step; }, chosen);
      std::fill(begin, end, step);
      break;
    case 2:
      part.fill(-step);
      std::fill(begin, end, -step);
      break;
    case 3:
      part.assign(numbers.slice(other, other + size));
      std::ranges::copy(source, begin);
      break;
    case 4:
      ferry::start_copy(source, part).wait();
      std::ranges::copy(source, begin);
      break;
    case 5: part.set(0, *begin = step); break;
    case 6: part[size - 1] = ++end[-1]; break;
    case 7: part.prefetch(chosen.device); break;
    default:
      ASSERT_EQ(ferry::sum(
                    size, [=](index_t i) { return part[i]; }, chosen),
                std::accumulate(begin, end, 0))
          << step;
    }
    ASSERT_EQ(numbers.get(other), model[other]) << step;
  }
  EXPECT_EQ(numbers.to_vector(), model);
}

} // namespace
