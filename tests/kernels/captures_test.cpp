#include "support/oracle.hpp"

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

using namespace support;

namespace {

TEST(captures, scalars_have_their_values_at_launch_and_compile_once) {
  int by_reference = 0;
  const counts counted;
  for (const double by_value : {0.0, -0.0, 2.5, double(NAN), double(INFINITY)}) {
    by_reference += 3;
    check_vectorized([by_value, &by_reference](index_t i) { return by_value * double(i + by_reference); });
  }
  EXPECT_EQ(counted.compilations(), unless_precompiled(1));
  EXPECT_EQ(counted.cache_hits(), 5 - unless_precompiled(1));
}

TEST(captures, new_sizes_compile_nothing) {
  const counts counted;
  for (index_t n = 100; n < 3000; n += 97) {
    const auto in = noise<int>(1, n);
    check_values(ferry::shape(n), [=](index_t i) { return in[i] + n; });
  }
  EXPECT_EQ(counted.compilations(), unless_precompiled(1));
}

TEST(captures, a_write_through_a_reference_reaches_the_variable) {
  index_t found = -1;
  bool any = false;
  ferry::for_each(items, [&](index_t i) {
    if (hash(i) != hash(700)) return;
    found = i;
    any = true;
  });
  EXPECT_EQ(found, 700);
  EXPECT_TRUE(any);
}

TEST(captures, a_reference_to_an_element_that_the_kernel_writes) {
  check_writes(ferry::shape(1), noise<int>(1, 2), [](const auto& out) {
    return [out, &first = out[0]](index_t i) {
      out[i] = first + 1;
      out[i + 1] = first;
    };
  });
}

TEST(captures, padding_bool_and_bit_fields) {
  struct settings {
    bool on;
    double scale;
    int low : 3;
    unsigned high : 20;
    char letter;
  };
  for (const settings s : {settings{true, 0.5, -3, 999999, 'a'}, settings{false, -0.0, 2, 1, 'z'}})
    check_vectorized([s, flag = !s.on](index_t i) {
      return (s.on ? s.low : flag ? s.letter : 0) * s.scale * double(i + s.high);
    });
}

TEST(captures, bit_fields_in_elements) {
  struct packed {
    unsigned low : 5;
    int middle : 12;
    unsigned high : 7;
    bool operator==(const packed&) const = default;
  };
  check_writes(ferry::shape(items), noise<unsigned>(1, items).reinterpret<packed>(), [](const auto& out) {
    return [=](index_t i) {
      if (out[i].low & 1) out[i].middle -= static_cast<int>(i);
      out[i].high = out[i].middle < 0;
    };
  });
}

struct filter {
  ferry::array<int> in = noise<int>(1, items);
  std::vector<int> weights{1, 2, 3};
  int table[4]{5, 6, 7, 8};
  int bias = 3;

  int at(index_t i) const { return in[i] * weights[i % 3] + table[i % 4] + bias; }
  int operator()(index_t i) const { return at(i); }
  auto through_this() const {
    return [this](index_t i) { return at(i); };
  }
  auto through_a_copy() const {
    return [*this](index_t i) { return at(i); };
  }
};

TEST(captures, this_and_its_copy) {
  filter object;
  const auto copy = object.through_a_copy();
  for (int round = 0; round < 2; ++round) {
    check_vectorized(object.through_this());
    check_vectorized(copy);
    object.bias = -9;
    object.weights = {4, 5, 6, 7};
    object.in = noise<int>(2, items);
  }
}

TEST(captures, functors_and_structs_that_hold_arrays) {
  struct derived : filter {
    ferry::array<int> more[2]{noise<int>(3, items), noise<int>(4, items)};
  } const object;
  check_vectorized(object);
  check_vectorized([&](index_t i) { return object.at(i) + object.more[i & 1][i]; });
}

TEST(captures, nested_and_generic_lambdas) {
  auto in = noise<int>(1, items);
  int offset = 4;
  const auto inner = [&](auto i) { return in[i] + offset; };
  const auto middle = [inner, scale = 3](index_t i) { return inner(i) * scale; };
  const auto outer = [&](auto i) { return [&](int k) { return middle(i) - inner(k); }(5); };
  check_vectorized(outer);
  in = noise<int>(2, items + 9);
  offset = 5;
  check_vectorized(outer);
}

TEST(captures, move_only_closure) {
  has_exits_on_gpus();
  check_vectorized([owned = std::make_unique<int>(5)](index_t i) { return i * *owned; });
}

index_t twice(index_t i) { return 2 * i; }
index_t square(index_t i) { return i * i; }

TEST(captures, functions_and_pointers_to_them) {
  if (is_precompiled()) GTEST_SKIP() << "precompiled code exits at a call through a pointer";
  check_result(twice);
  for (index_t (*function)(index_t) : {twice, square}) {
    check_vectorized(function);
    check_vectorized([=](index_t i) { return function(i) + (function == twice); });
  }
}

TEST(captures, functions_that_are_known_only_to_the_item) {
  has_exits_on_gpus();
  for (index_t (*function)(index_t) : {twice, square})
    check_result(std::function<index_t(index_t)>(function));
  check_result([](index_t i) { return (i % 3 ? twice : square)(i); });
}

TEST(captures, virtual_calls) {
  has_exits_on_gpus();
  struct base {
    virtual ~base() = default;
    virtual index_t apply(index_t i) const { return i + 1; }
  } const plain;
  struct negating : base {
    index_t apply(index_t i) const override { return -i; }
  } const other;
  const base* objects[2] = {&plain, &other};
  check_result([&](index_t i) {
    return objects[i % 2]->apply(i) + (dynamic_cast<const negating*>(objects[i % 2]) != nullptr);
  });
}

int global_scale = 2;
int global_results[items];
constexpr int global_table[5] = {2, 3, 5, 7, 11};
ferry::array<int> global_array;

TEST(captures, globals) {
  for (const int scale : {2, 9}) {
    global_scale = scale;
    global_array = noise<int>(scale, items);
    const counts counted;
    ferry::for_each(
        items, [](index_t i) { global_results[i] = global_table[i % 5] * global_scale + global_array[i]; });
    counted.expect(lanes::vector);
    for (index_t i = 0; i < items; ++i)
      ASSERT_EQ(global_results[i], global_table[i % 5] * scale + global_array[i]);
  }
}

TEST(captures, a_static_local_is_initialized_once) {
  has_exits_on_gpus();
  static int initializations = 0;
  check_result([](index_t i) {
    static const int first = 40 + ++initializations;
    return first + i;
  });
  EXPECT_EQ(initializations, 1);
}

thread_local index_t scratch_number = 0;
thread_local std::vector<index_t> scratch_list;

TEST(captures, lanes_do_not_share_thread_locals) {
  has_exits_on_gpus();
  check_result([](index_t i) {
    scratch_number = i;
    for (index_t k = 0; k < i % 5; ++k) scratch_number += k;
    return scratch_number;
  });
  check_result([](index_t i) {
    scratch_list.assign(i % 7 + 1, i);
    return scratch_list.back() + index_t(scratch_list.size());
  });
}

TEST(captures, standard_containers_and_pointers) {
  std::vector<int> list = noise<int>(1, items).to_vector(), results;
  const std::array<int, 3> fixed{7, 8, 9};
  const int plain[2][2] = {{1, 2}, {3, 4}};
  for (const index_t n : {items, 3 * items}) {
    list.resize(n, 5);
    results.assign(n, 0);
    const std::span<const int> view(list);
    const std::span<const int, 3> fixed_view(fixed);
    const int* raw = list.data();
    const auto value = [&, view, fixed_view, raw, copy = list](index_t i) {
      return list[i] + view[n - 1 - i] * fixed[i % 3] + plain[i & 1][i >> 1 & 1] + raw[i / 2] + copy[i] +
             fixed_view.back() + list.front();
    };
    const counts counted;
    ferry::for_each(n, [&](index_t i) { results[i] = value(i); });
    counted.expect(lanes::vector);
    EXPECT_EQ(counted.resumed(), 0);
    for (index_t i = 0; i < n; ++i) ASSERT_EQ(results[i], value(i));
  }
}

TEST(captures, nested_vectors) {
  has_exits_on_gpus();
  std::vector<std::vector<int>> rows(items);
  for (int i = 0; i < items; ++i) rows[i].assign(hash(i) % 5, i);
  check_vectorized([&](index_t i) {
    int total = 0;
    for (const int value : rows[i]) total += value;
    return rows[i].empty() ? -1 : total + rows[i][0];
  });
}

TEST(captures, an_item_grows_a_captured_vector) {
  has_exits_on_gpus();
  std::vector<int> list{1};
  int last = 0;
  ferry::for_each(1, [&](index_t) {
    for (int k = 0; k < 100; ++k) list.push_back(list[k] + 1);
    last = list[100];
  });
  EXPECT_EQ(last, 101);
}

TEST(captures, one_item_appends_to_a_vector_that_has_room) {
  has_exits_on_gpus();
  std::vector<index_t> found{7};
  found.reserve(100);
  ferry::for_each(items, [&](index_t i) {
    if (i == 500) found.push_back(i);
  });
  EXPECT_EQ(found, (std::vector<index_t>{7, 500}));
}

TEST(captures, one_compilation_for_each_value_of_a_constant) {
  const counts counted;
  for (const int value : {3, 5, 3, 5, 8})
    check_vectorized([divisor = ferry::constant(value)](index_t i) { return i / divisor + divisor.value(); });
  EXPECT_EQ(counted.compilations(), unless_precompiled(3));
}

TEST(captures, constants_are_compared_by_their_bits) {
  const counts counted;
  for (const float value : {0.0F, -0.0F, NAN, NAN, 0.0F}) {
    const ferry::constant scale(value);
    check_vectorized([&](index_t i) { return scale * float(i); });
  }
  EXPECT_EQ(counted.compilations(), unless_precompiled(3));
}

TEST(captures, constant_structs) {
  for (const short last : {short(1), short(2)})
    check_vectorized([taps = ferry::constant(std::array<short, 7>{1, 2, 3, 4, 5, 6, last})](index_t i) {
      return taps.value()[i % 7] * taps.value()[6];
    });
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the copy is the subject.
int first_of(ferry::array<int> values) { return values[0]; }

TEST(captures, handles_copied_and_sliced_in_a_kernel_cause_no_exit) {
  const auto in = noise<int>(1, items, 4);
  check_vectorized([=](index_t i) {
    const auto row = in.slice(i, i + 1);
    return row(0, 3) + first_of(row.reshape(4).slice(i % 4, 4));
  });
}

TEST(captures, a_handle_that_a_kernel_stores_keeps_its_elements) {
  has_exits_on_gpus();
  std::vector<ferry::array<int>> kept(50);
  {
    // Large enough to go back to the system when it is freed.
    const ferry::array<int> source(1 << 24);
    for (int i = 0; i < 50; ++i) source[i] = i;
    ferry::for_each(50, [&kept, source](index_t i) { kept[i] = source.slice(i, i + 1); });
  }
  ferry::array<int>(1 << 24).slice(0, 50).fill(-1);
  for (int i = 0; i < 50; ++i) EXPECT_EQ(kept[i][0], i);
}

TEST(captures, an_array_made_in_a_kernel) {
  has_exits_on_gpus();
  check_result([](index_t i) {
    const ferry::array<index_t> own(i % 5 + 1);
    own.fill(i);
    return own[i % 5] + own.size();
  });
}

} // namespace
