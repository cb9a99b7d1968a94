#include "support/oracle.hpp"

#include <complex>

using namespace support;

namespace {

TEST(control_flow, divergent_branches) {
  const auto in = noise<int>(1, items);
  check_vectorized([=](index_t i) {
    const int v = in[i];
    if (v % 2) {
      if (v > 500) return in[v] - 1;
      return v % 3 == 0 || in[v + 1] > 700 ? v * 7 : in[v / 2];
    }
    return v < 100 && in[v] < 300 ? -v : v / 3;
  });
}

TEST(control_flow, uniform_branches_inside_and_around_divergent_ones) {
  const auto in = noise<int>(1, items);
  for (const int mode : {0, 1, 2, 3})
    check_vectorized([=](index_t i) {
      int v = in[i];
      if (mode & 1) {
        if (v & 4) v = in[v];
      } else if (v & 8) {
        // The merged value is uniform on each side, and varying afterwards.
        v = mode & 2 ? in[3] : in[5];
      }
      return v;
    });
}

TEST(control_flow, branches_that_all_none_or_one_of_the_lanes_take) {
  const auto in = noise<int>(1, items);
  for (const index_t limit : {index_t(0), index_t(1), index_t(17), items - 1, items})
    check_vectorized([=](index_t i) {
      int total = 0;
      if (i < limit)
        for (int k = 0; k < 40; ++k) total += in[k] ^ in[i];
      return total;
    });
}

TEST(control_flow, divergent_loop) {
  check_vectorized([](index_t i) {
    int steps = 0;
    for (index_t v = i + 1; v != 1; ++steps) v = v % 2 ? 3 * v + 1 : v / 2;
    return steps;
  });
}

TEST(control_flow, uniform_counter_read_after_a_divergent_exit) {
  const auto table = noise<int>(2, 64);
  check_vectorized([=](index_t i) {
    int k = 0, last = -1;
    do last = table[k++];
    while (k < 64 && last < i);
    return k * 1000 + last + table[k - 1];
  });
}

TEST(control_flow, nested_divergent_loops) {
  check_vectorized([](index_t i) {
    unsigned total = 1;
    for (unsigned a = 0; a < hash(i) % 6; ++a)
      for (unsigned b = a; b < hash(i + a) % 7; ++b)
        for (unsigned c = total % 4; c > 0; --c) total = total * 31 + a + b + c;
    return total;
  });
}

TEST(control_flow, uniform_loop_in_a_divergent_loop_in_a_uniform_loop) {
  const auto table = noise<float>(1, 9);
  check_vectorized([=](index_t i) {
    float total = 0;
    for (index_t a = 0; a < table.size(); ++a)
      for (unsigned b = 0; b < hash(i + a) % 3; ++b)
        for (index_t c = 0; c <= a; ++c) total = total * 0.5F + table[c];
    return total;
  });
}

TEST(control_flow, break_and_continue) {
  check_vectorized([](index_t i) {
    unsigned total = 0;
    for (unsigned k = 0; k < 50; ++k) {
      const unsigned v = hash(i * 50 + k);
      if (v % 3 == 0) continue;
      total += v;
      if (v % 11 == 0) break;
      if (v % 5 == 0) continue;
      total ^= k;
    }
    return total;
  });
}

TEST(control_flow, exits_from_several_levels) {
  check_vectorized([](index_t i) {
    int a = 0, b = 0, c = 0, total = 0;
    for (a = 0; a < 4; ++a) {
      for (b = 0; b < 5; ++b)
        for (c = 0; c < 3; ++c) {
          const unsigned v = hash(i * 64 + a * 15 + b * 3 + c);
          if (v % 53 == 0) return -total;
          if (v % 47 == 0) goto done;
          if (v % 13 == 0) goto next;
          total += static_cast<int>(v % 10);
        }
      total *= 2;
    next:;
    }
  done:
    return total * 1000 + a * 100 + b * 10 + c;
  });
}

TEST(control_flow, early_returns_leave_later_stores_undone) {
  check_writes(ferry::shape(items), noise<int>(1, items, 3), [](const auto& out) {
    return [=](index_t i) {
      if (out(i, 0) % 5 == 0) return;
      out(i, 0) = -1;
      for (int k = 0; k < 9; ++k) {
        if (++out(i, 1) % 13 == 0) return;
      }
      out(i, 2) = -3;
    };
  });
}

TEST(control_flow, switch_with_fall_through_in_a_loop) {
  check_vectorized([](index_t i) {
    unsigned v = hash(i);
    for (int k = 0; k < 6; ++k) {
      switch (v % 9) {
      case 0: v += 7; [[fallthrough]];
      case 1: v *= 3; break;
      case 2:
      case 5: v >>= 1; continue;
      case 3: return v;
      case 7:
        while (v % 4) ++v;
        break;
      default: v ^= 0x55;
      }
      v += k;
    }
    return v;
  });
}

TEST(control_flow, switch_that_is_a_table) {
  check_vectorized([](index_t i) {
    switch (hash(i) % 8) {
    case 0: return 1.5;
    case 1: return -2.0;
    case 2: return 9.25;
    case 3: return 4.0;
    case 4: return 11.0;
    case 6: return 0.125;
    default: return -0.0;
    }
  });
}

TEST(control_flow, uniform_switch_interprets_a_program) {
  const auto program = noise<int>(3, 40);
  check_vectorized([=](index_t i) {
    unsigned a = hash(i), b = 1;
    for (index_t at = 0; at < program.size(); ++at) switch (program[at] % 5) {
      case 0: a += b; break;
      case 1: b ^= a >> 3; break;
      case 2: std::swap(a, b); break;
      case 3: at += a & 1; break;
      default: a *= 5;
      }
    return a - b;
  });
}

TEST(control_flow, backward_goto) {
  check_vectorized([](index_t i) {
    unsigned v = hash(i), rounds = 0;
  again:
    v = v / 3 + ++rounds;
    if (v % 4 != 0 && rounds < 30) goto again;
    return v + rounds;
  });
}

TEST(control_flow, goto_into_a_loop) {
  check_result([](index_t i) {
    unsigned v = hash(i);
    if (v & 1) goto middle;
  top:
    v = v / 3 + 1;
    if (v % 7 == 0) return v;
  middle:
    v = v / 2 + 5;
    if (v > 40) goto top;
    return v;
  });
}

TEST(control_flow, duffs_device) {
  check_result([](index_t i) {
    unsigned v = hash(i), rounds = v % 5 + 1;
    switch (i % 3) {
    default:
      do {
        v += 11;
        [[fallthrough]];
      case 1: v *= 3; [[fallthrough]];
      case 2: v ^= v >> 5;
      } while (--rounds);
    }
    return v;
  });
}

int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
unsigned ping(unsigned v);
unsigned pong(unsigned v) { return v < 2 ? v : 3 * ping(v / 2) + 1; }
unsigned ping(unsigned v) { return v < 3 ? v : 5 * pong(v / 3) + v; }

TEST(control_flow, recursion) {
  has_exits_on_gpus();
  check_result([](index_t i) { return fibonacci(static_cast<int>(i % 13)); });
  check_result([](index_t i) { return ping(hash(i)); });
}

TEST(control_flow, rare_recursion_keeps_the_rest_on_lanes) {
  has_exits_on_gpus();
  const index_t resumed = check_values(ferry::shape(items), [](index_t i) {
    return i % 100 == 7 ? fibonacci(static_cast<int>(i % 9 + 9)) : -1;
  });
  EXPECT_EQ(resumed, 11);
}

TEST(control_flow, mandelbrot) {
  const index_t h = 37, w = 101;
  const index_t resumed = check_values(ferry::shape(h, w), [=](index_t y, index_t x) {
    const std::complex<float> c(3.F * x / w - 2, 2.F * y / h - 1);
    std::complex<float> z;
    int k = 0;
    for (; k < 256 && std::norm(z) < 4; ++k) z = z * z + c;
    return k;
  });
  EXPECT_EQ(resumed, 0);
}

TEST(control_flow, long_loops_pass_their_safepoints) {
  for (const double seconds : {ferry::options::duration::max().count(), 1000.0}) {
    const ferry::scoped_options scope({.timeout = ferry::options::duration(seconds)});
    check_values(ferry::shape(35), [](index_t i) {
      unsigned v = 1;
      for (index_t k = 0; k < 3001 * i; ++k) v = v * 5 + (v >> 7);
      return v;
    });
  }
}

TEST(control_flow, binary_search) {
  const ferry::array<int> sorted(300);
  for (int k = 0; k < 300; ++k) sorted[k] = k * k / 80;
  check_vectorized([=](index_t i) {
    index_t low = 0, high = sorted.size();
    while (low < high)
      if (const index_t middle = (low + high) / 2; sorted[middle] < i)
        low = middle + 1;
      else
        high = middle;
    return low;
  });
}

TEST(control_flow, a_square_in_the_test_of_a_loop_and_in_its_body) {
  const auto in = noise<float>(1, items);
  check_vectorized([=](index_t i) {
    float x = in[i] / 4, y = 0.25F;
    for (int k = 0; k < 40 && x * x + y * y < 4; ++k) {
      const float next = x * x - y * y + in[i] / 8;
      y = 2 * x * y - y * y;
      x = next;
    }
    return x + y;
  });
}

} // namespace
