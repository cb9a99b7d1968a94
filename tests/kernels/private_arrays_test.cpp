#include "support/oracle.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

using namespace support;

namespace {

TEST(private_arrays, uniform_index) {
  const auto in = noise<float>(1, items);
  for (const int length : {1, 13, 40})
    check_vectorized([=](index_t i) {
      float powers[40];
      powers[0] = in[i];
      for (int k = 1; k < length; ++k) powers[k] = powers[k - 1] * 0.75F + powers[k / 2];
      return powers[length - 1];
    });
}

TEST(private_arrays, varying_index) {
  check_vectorized([](index_t i) {
    std::uint8_t bins[11] = {};
    for (unsigned k = 0; k < hash(i) % 40; ++k) ++bins[hash(i + k) % 11];
    unsigned total = 0;
    for (const unsigned count : bins) total = total * 7 + count;
    return total;
  });
}

TEST(private_arrays, initialized_from_a_list_and_copied) {
  check_vectorized([](index_t i) {
    std::array<int, 9> digits{3, 1, 4, 1, 5, 9, 2, 6, 5};
    const std::array<int, 9> before = digits;
    digits[hash(i) % 9] = static_cast<int>(i);
    if (i % 4 == 0) digits = before;
    digits.back() += before[i % 9];
    return digits;
  });
}

TEST(private_arrays, stack_of_mixed_structs) {
  check_vectorized([](index_t i) {
    struct entry {
      char depth;
      double weight;
      unsigned key;
    } stack[12];
    int size = 1;
    stack[0] = {0, 1, hash(i)};
    double total = 0;
    while (size > 0) {
      const entry top = stack[--size];
      total += top.weight;
      for (unsigned child = 0; top.depth < 4 && child < top.key % 3; ++child)
        stack[size++] = {char(top.depth + 1), top.weight / 3, hash(top.key + child)};
    }
    return total;
  });
}

TEST(private_arrays, two_dimensions_and_pointers_between_arrays) {
  check_vectorized([](index_t i) {
    short rows[2][17];
    short *old = rows[0], *fresh = rows[1];
    std::iota(old, old + 17, short(i));
    for (unsigned round = 0; round < hash(i) % 5; ++round, std::swap(old, fresh))
      for (int k = 0; k < 17; ++k) fresh[k] = short(old[k] + 2 * old[(k + 1) % 17]);
    return old[i % 17];
  });
}

TEST(private_arrays, read_as_bytes) {
  check_vectorized([](index_t i) {
    const std::uint32_t words[4] = {hash(i), hash(i + 1), hash(i + 2), hash(i + 3)};
    std::uint16_t unaligned = 0;
    std::memcpy(&unaligned, reinterpret_cast<const char*>(words) + i % 15, 2);
    return unaligned + reinterpret_cast<const unsigned char*>(words)[hash(i) % 16];
  });
}

TEST(private_arrays, fresh_in_each_iteration) {
  check_vectorized([](index_t i) {
    unsigned total = 0;
    for (unsigned round = 0; round < hash(i) % 4; ++round) {
      unsigned seen[20] = {};
      seen[hash(i + round) % 20] = round + 1;
      total += seen[hash(i) % 20] + seen[i % 20];
    }
    return total;
  });
}

template <int Size>
unsigned shuffle_table(index_t i) {
  unsigned table[Size];
  for (int k = 0; k < Size; ++k) table[k] = hash(i + k);
  unsigned at = 0;
  for (int k = 0; k < 50; ++k) at = table[at % Size]++;
  return at;
}

TEST(private_arrays, large) {
  check_values(ferry::shape(67), [](index_t i) { return shuffle_table<500>(i); });
}

TEST(private_arrays, huge) {
  has_exits_on_gpus();
  // One copy fits on a stack, and one for each lane does not.
  check_values(ferry::shape(67), [](index_t i) { return shuffle_table<200000>(i); }, lanes::any);
}

TEST(private_arrays, insertion_sort) {
  check_vectorized([](index_t i) {
    std::array<unsigned, 9> window{};
    for (int k = 0; k < 9; ++k) {
      const unsigned value = hash(i + k);
      int at = k;
      for (; at > 0 && window[at - 1] > value; --at) window[at] = window[at - 1];
      window[at] = value;
    }
    return window[4];
  });
}

template <std::size_t Size>
std::array<unsigned, Size> sorted_hashes(index_t i) {
  std::array<unsigned, Size> values{};
  for (unsigned& value : values) value = hash(i++) % 100;
  std::sort(values.begin(), values.end());
  return values;
}

TEST(private_arrays, standard_sort) {
  check_vectorized([](index_t i) { return sorted_hashes<9>(i); });
}

TEST(private_arrays, standard_sort_that_recurses) {
  has_exits_on_gpus();
  check_result([](index_t i) { return sorted_hashes<40>(i); });
}

} // namespace
