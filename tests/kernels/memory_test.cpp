#include "support/oracle.hpp"

#include <algorithm>
#include <span>

using namespace support;

namespace {

struct particle {
  char tag;
  double mass;
  short charge;
  float position[3];
  bool alive;
  bool operator==(const particle&) const = default;
};

struct pixel {
  std::uint8_t r, g, b;
  bool operator==(const pixel&) const = default;
};

ferry::array<particle> particles() {
  const ferry::array<particle> all(items);
  for (int i = 0; i < items; ++i)
    all[i] = {char(i), i * 0.5, short(-i), {float(i), float(2 * i), float(3 * i)}, hash(i) % 3 != 0};
  return all;
}

TEST(memory, contiguous_at_every_alignment) {
  const auto in = noise<float>(1, items + 20);
  for (const index_t skip : {0, 1, 3, 16})
    check_writes(ferry::shape(items), noise<float>(2, items + 20), [&](const auto& out) {
      return [x = in.slice(skip / 2, items + 20), y = out.slice(skip, items + 20)](index_t i) {
        y[i] = 2.5F * x[i] + y[i];
      };
    });
}

TEST(memory, reversed) {
  const auto in = noise<short>(1, items);
  check_writes(ferry::shape(items), noise<double>(2, items), [&](const auto& out) {
    return [=](index_t i) {
      if (in[items - 1 - i] % 4) out[items - 1 - i] += in[i];
    };
  });
}

TEST(memory, strided_stores_leave_the_gaps) {
  const auto in = noise<int>(1, 5 * items);
  check_writes(ferry::shape(items), noise<int>(2, 3 * items), [&](const auto& out) {
    return [=](index_t i) {
      out[3 * i] = in[2 * i] + in[2 * i + 1];
      if (in[5 * i + 4] & 1) out[3 * i + 2] = in[4 * (items - i)];
    };
  });
}

TEST(memory, truncated_values_a_whole_vector_apart) {
  const auto in = noise<index_t>(1, items);
  check_writes(ferry::shape(items), noise<std::uint8_t>(2, 8 * items), [=](const auto& out) {
    return [=](index_t i) { out[8 * i] = static_cast<std::uint8_t>(in[in[i]] * in[i] / 7); };
  });
}

TEST(memory, stride_known_only_at_launch) {
  const auto in = noise<float>(1, 8 * items);
  for (const index_t stride : {1, 0, 2, 7, -1, -3})
    check_vectorized([=](index_t i) { return in[(stride < 0 ? 4 * items : 0) + stride * i]; });
}

TEST(memory, whole_structs_with_padding) {
  const auto in = particles();
  check_vectorized([=](index_t i) {
    particle p = in[items - 1 - i];
    if (p.alive) p.position[1] += static_cast<float>(p.mass * p.charge);
    p.alive = p.tag & 1;
    return p;
  });
}

TEST(memory, some_fields_of_structs) {
  check_writes(ferry::shape(items), particles(), [](const auto& out) {
    return [=](index_t i) {
      particle& p = out[i];
      ++p.charge;
      if (p.alive) p.position[hash(i) % 3] = p.tag;
    };
  });
}

TEST(memory, gathered_and_conditionally_copied_structs) {
  const auto in = particles();
  check_writes(ferry::shape(items), in, [&](const auto& out) {
    return [=](index_t i) {
      if (i % 5 == 0) out[i] = {};
      if (i % 3 == 0) out[i] = in[hash(i) % items];
    };
  });
}

TEST(memory, three_byte_pixels) {
  const auto in = noise<std::uint8_t>(1, 3 * items).reinterpret<pixel>();
  check_vectorized([=](index_t i) {
    const pixel p = in[i];
    return pixel{p.b, std::uint8_t((77 * p.r + 150 * p.g + 29 * p.b) >> 8), p.r};
  });
}

template <class T>
void check_gather_and_scatter() {
  const auto in = noise<T>(1, 1000);
  const auto from = noise<int>(2, items);
  check_writes(ferry::shape(items), noise<T>(3, items), [&](const auto& out) {
    return [=](index_t i) {
      if (from[i] % 7) out[i * 389 % items] = in[from[from[i]]];
    };
  });
}

TEST(memory, gathers_and_scatters) {
  check_gather_and_scatter<std::uint8_t>();
  check_gather_and_scatter<short>();
  check_gather_and_scatter<float>();
  check_gather_and_scatter<double>();
}

TEST(memory, one_item_stores_to_a_uniform_address) {
  check_writes(ferry::shape(items), noise<index_t>(1, 3), [](const auto& out) {
    return [=](index_t i) {
      if (hash(i) == hash(517)) out[1] = i;
    };
  });
}

TEST(memory, a_pointer_chosen_per_item) {
  const auto a = noise<int>(1, items), b = noise<int>(2, items);
  check_vectorized([=](index_t i) {
    const int own = -5;
    return (hash(i) & 1 ? a : b)[i] + *(i % 3 ? &a[i] : &own);
  });
}

TEST(memory, linked_lists) {
  struct node {
    const node* next;
    int value;
  };
  const ferry::array<node> nodes(items);
  for (int i = 1; i < items; ++i) nodes[i] = {&nodes[hash(i) % i], i};
  check_vectorized([=](index_t i) {
    int total = 0;
    for (const node* at = &nodes[i]; at; at = at->next) total += at->value;
    return total;
  });
}

TEST(memory, narrow_types_wrap_and_saturate) {
  const auto a = noise<std::uint8_t>(1, items);
  const auto b = noise<std::int8_t>(2, items);
  check_vectorized([=](index_t i) { return std::uint8_t(std::clamp(a[i] * 2 + b[i], 0, 255)); });
  check_vectorized([=](index_t i) { return std::int8_t((a[i] + b[i] + 1) >> 1 ^ b[i] / 3); });
  check_vectorized([=](index_t i) { return std::int16_t(a[i] * a[i] * b[i] >> (a[i] & 15)); });
  check_vectorized([=](index_t i) { return a[i] > b[i] + 100; });
}

TEST(memory, narrow_indices_wrap) {
  const auto table = noise<int>(1, 256);
  check_vectorized([=](index_t i) { return table[std::uint8_t(i + 3)] - table[std::int8_t(3 * i) + 128]; });
  const unsigned near_the_top = table[0] < 0 ? 0 : 0xffffff05U;
  check_vectorized([=](index_t i) { return table[(unsigned(i) + near_the_top) >> 24]; });
}

TEST(memory, an_item_reads_what_it_wrote_through_another_handle) {
  const auto other = noise<int>(3, items);
  for (const bool overlap : {false, true, false})
    check_writes(ferry::shape(items), noise<int>(1, items), [&](const auto& out) {
      return [out, in = overlap ? out : other](index_t i) {
        out[i] = in[i] + 1;
        out[i] += in[i] * 3;
      };
    });
}

TEST(memory, overlapping_slices) {
  // With a shift of 1, each item writes its own two elements through both slices.
  for (const index_t shift : {2 * items, index_t(1), index_t(0)})
    check_writes(ferry::shape(items), noise<int>(1, 4 * items), [&](const auto& out) {
      return [a = out.slice(0, 2 * items), b = out.slice(shift, shift + 2 * items)](index_t i) {
        const int before = b[2 * i];
        a[2 * i + 1] = before + 5;
        a[2 * i] = b[2 * i] * 2 - before;
      };
    });
}

TEST(memory, a_span_and_a_pointer_into_an_array) {
  const auto other = noise<int>(3, items);
  for (const bool overlap : {false, true})
    check_writes(ferry::shape(items), noise<int>(1, items), [&](const auto& out) {
      const std::span<int> view(&(overlap ? out : other)[0], items);
      return [out, view, raw = &out[0]](index_t i) {
        out[i] = view[i] + 1;
        raw[i] += view[i];
        out[i] *= view[i];
      };
    });
}

TEST(memory, matrix_products_of_odd_sizes) {
  for (const auto [m, k, n] : {ferry::shape(1, 1, 1), {37, 19, 67}, {5, 0, 33}, {3, 130, 7}, {66, 5, 131}}) {
    const auto a = noise<float>(1, m, k), b = noise<float>(2, k, n);
    check_values(ferry::shape(m, n), [=](index_t y, index_t x) {
      float total = 0;
      for (index_t j = 0; j < a.extent(1); ++j) total += a(y, j) * b(j, x);
      return total;
    });
  }
}

TEST(memory, transpose_into_a_section) {
  const auto in = noise<double>(1, 45, 23);
  check_writes(ferry::shape(23, 45), noise<double>(2, 30, 50), [&](const auto& out) {
    return [in, part = out.section({2, 3}, {23, 45})](index_t y, index_t x) { part(y, x) = in(x, y); };
  });
}

TEST(memory, rows_of_varying_length) {
  const auto values = noise<float>(1, 8 * items);
  const ferry::array<int> starts(items + 1);
  for (int i = 0; i < items; ++i) starts[i + 1] = starts[i] + static_cast<int>(hash(i) % 8);
  check_vectorized([=](index_t i) {
    float total = 0;
    for (int k = starts[i]; k < starts[i + 1]; ++k) total += values[k];
    return total;
  });
}

} // namespace
