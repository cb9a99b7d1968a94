// An item that exits is finished by the host, with nothing lost or repeated.
#include "support/library_call.hpp"
#include "support/oracle.hpp"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <stdexcept>

using namespace support;

namespace {

class exits : public testing::Test {
  void SetUp() override { has_exits_on_gpus(); }
};

constexpr index_t tenths = items / 10 + 1; ///< how many indices are multiples of 10

TEST_F(exits, only_the_items_that_reach_one_are_resumed) {
  const auto in = noise<int>(1, items);
  for (const index_t limit : {index_t(0), index_t(1), index_t(33), items})
    EXPECT_EQ(check_values(ferry::shape(items),
                           [=](index_t i) { return i < limit ? library_call(in[i]) + i : -in[i]; }),
              limit);
}

TEST_F(exits, each_side_effect_happens_once) {
  const index_t resumed =
      check_writes(ferry::shape(items), ferry::array<int, 2>(items, 3), [](const auto& out) {
        return [=](index_t i) {
          ++out(i, 0);
          if (i % 10 == 0) library_add(&out(i, 1), out(i, 0));
          out(i, 2) += out(i, 1) + 1;
        };
      });
  EXPECT_EQ(resumed, tenths);
}

TEST_F(exits, live_values_of_every_kind) {
  const auto in = noise<float>(1, items);
  const double uniform = in[3];
  const index_t resumed = check_values(ferry::shape(items), [=](index_t i) {
    const bool flag = in[i] > 0;
    const char letter = static_cast<char>(hash(i));
    const float* pointer = &in[hash(i) % items];
    const double product = uniform * in[i], shared = in[5] + uniform;
    const index_t strided = 3 * i + 1;
    const index_t extra = i % 10 == 0 ? library_call(i) : 0;
    return (flag ? product : shared) + letter + *pointer + double(strided + extra);
  });
  EXPECT_EQ(resumed, tenths);
}

TEST_F(exits, private_arrays_and_pointers_into_them) {
  const index_t resumed = check_values(ferry::shape(items), [](index_t i) {
    alignas(128) int table[37];
    for (int k = 0; k < 37; ++k) table[k] = int(hash(i + k) % 100);
    int* chosen = &table[hash(i) % 37];
    *chosen += 1000;
    if (i % 10 == 0) library_add(chosen, 5 + int(library_call(index_t(table)) % 128));
    unsigned total = 0;
    for (const int value : table) total = total * 3 + value;
    return total + *chosen;
  });
  EXPECT_EQ(resumed, tenths);
}

TEST_F(exits, a_private_object_that_points_into_itself) {
  check_result([](index_t i) {
    struct {
      int values[4];
      int* slots[2];
    } own{{1, 2, 3, int(i)}, {}};
    own.slots[i & 1] = &own.values[hash(i) % 4];
    own.slots[~i & 1] = &own.values[3];
    if (i % 3 == 0) library_add(own.slots[hash(i) >> 9 & 1], 100);
    return own.values[hash(i) % 4] + own.values[3];
  });
}

TEST_F(exits, several_in_nested_divergent_loops) {
  const index_t resumed = check_writes(ferry::shape(items), noise<int>(1, items), [](const auto& out) {
    return [=](index_t i) {
      unsigned total = 0;
      for (int a = 0; a < 4; ++a) {
        for (unsigned b = 0; b < hash(i + a) % 5; ++b) {
          total = total * 3 + ++out[i];
          if (total % 41 == 0) total += library_call(a * 10 + b);
        }
        if (total % 37 == 1) library_add(&out[i], a);
      }
      out[i] += int(total % 1000);
    };
  });
  EXPECT_GT(resumed, 0);
  EXPECT_LT(resumed, items / 2);
}

TEST_F(exits, in_planes_and_boxes) {
  EXPECT_EQ(check_values(ferry::shape(19, 70),
                         [](index_t y, index_t x) { return x == 3 * y ? library_call(y * 100 + x) : -x; }),
            19);
  EXPECT_EQ(check_values(
                ferry::shape(3, 9, 35),
                [](index_t z, index_t y, index_t x) { return x == y + z ? library_call(z * 100 + y) : x; }),
            27);
}

TEST_F(exits, every_item) {
  check_result([](index_t i) { return library_call(i) + 1; });
  const bool always = library_call(1);
  EXPECT_EQ(check_values(ferry::shape(100003), [=](index_t i) { return always ? library_call(i) : 0; }),
            100003);
}

TEST_F(exits, in_the_values_and_in_the_operation_of_a_reduction) {
  const counts counted;
  EXPECT_EQ(ferry::sum(items, [](index_t i) { return i % 10 == 0 ? library_call(i) : i; }),
            items * (items - 1) / 2);
  EXPECT_EQ(counted.resumed(), tenths);
  const auto add = [](index_t a, index_t b) { return a % 3 == 0 ? library_call(a + b) : a + b; };
  EXPECT_EQ(ferry::reduce(items, index_t(0), add, [](index_t i) { return i; }), items * (items - 1) / 2);
  EXPECT_GT(counted.resumed(), tenths);
  counted.expect_vectorized();
}

TEST_F(exits, allocation_strings_and_variadic_calls) {
  check_result([](index_t i) {
    if (i % 4) return i;
    std::map<std::string, index_t> lengths;
    char text[32];
    std::snprintf(text, sizeof text, "%ld %.1f", long(i), double(i) / 2);
    lengths[text + std::string(20, '.')] = i;
    return index_t(lengths.begin()->first.size()) - lengths.begin()->second;
  });
}

TEST_F(exits, errno_belongs_to_the_item) {
  check_result([](index_t i) {
    errno = 0;
    const long value = std::strtol(i % 3 ? "12" : "99999999999999999999999", nullptr, 10);
    return errno == ERANGE ? -1 : value;
  });
}

TEST_F(exits, a_throw_caught_in_the_kernel) {
  const index_t resumed = check_values(ferry::shape(items), [](index_t i) {
    index_t stage = 1;
    try {
      try {
        stage += i;
        if (i % 20 == 0) throw std::out_of_range("row " + std::to_string(i));
        if (i % 10 == 0) throw int(i);
      } catch (const int thrown) {
        stage += thrown;
        throw;
      }
      return stage;
    } catch (const std::logic_error& thrown) {
      return -stage - index_t(std::string(thrown.what()).size());
    } catch (...) {
      return -2 * stage;
    }
  });
  EXPECT_EQ(resumed, tenths);
}

TEST_F(exits, a_bounds_error_caught_in_the_kernel) {
  const auto in = noise<int>(1, 1000);
  const index_t resumed = check_values(ferry::shape(items), [=](index_t i) {
    int total = 0;
    try {
      for (int k = 0; k < 3; ++k) total += in[i + k];
    } catch (const ferry::bounds_error&) {
      total = -total - 1;
    }
    return total;
  });
  EXPECT_EQ(resumed, items - 998);
}

struct counts_its_end {
  int& ends;
  ~counts_its_end() { ++ends; }
};

TEST_F(exits, destructors_run_once) {
  check_writes(ferry::shape(items), ferry::array<int, 2>(items, 2), [](const auto& out) {
    return [=](index_t i) {
      const counts_its_end outer{out(i, 0)};
      try {
        const counts_its_end inner{out(i, 1)};
        if (i % 5 == 0) library_call(i);
        if (i % 7 == 0) throw i;
      } catch (index_t) {
        out(i, 1) *= 10;
      }
    };
  });
}

TEST_F(exits, a_handle_that_is_live_across_one_is_released_once) {
  const ferry::array<int> in(1 << 24); // large enough to go back to the system if it is freed early
  in.slice(0, items).fill(3);
  const index_t resumed = check_values(ferry::shape(items), [=](index_t i) {
    const ferry::array<int> part = in.slice(i, items);
    return (i % 10 == 0 ? library_call(part[0]) : 0) + part[0];
  });
  EXPECT_EQ(resumed, tenths);
  EXPECT_EQ(in[5], 3);
}

} // namespace
