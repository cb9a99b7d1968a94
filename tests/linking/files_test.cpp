// Kernels and helpers in several files and a library. It is built in several ways.
#include "libraries.hpp"
#include "support/oracle.hpp"

using namespace support;

namespace {

index_t local_value(index_t i) { return -i; }

struct local_functor {
  index_t operator()(index_t i) const { return local_value(i); }
};

TEST(files, a_helper_in_another_file_is_inlined_and_vectorized) {
  check_vectorized([](index_t i) { return collatz_steps(i); });
}

TEST(files, a_helper_keeps_its_own_globals_and_local_functions) {
  for (const int scale : {2, 5}) {
    helper_scale = scale;
    check_vectorized([](index_t i) { return scaled_steps(i) + local_value(i); });
  }
  ferry::for_each(items, [](index_t) { count_call(); });
  EXPECT_EQ(call_count(), items);
}

TEST(files, a_failed_check_in_a_helper_names_its_file) {
  const ferry::array<int> values(10);
  expect_error<ferry::bounds_error>(
      [&] { ferry::sum(20, [=](index_t i) { return checked_half(values, i); }); },
      {"helpers.cpp:", "'values'", "work item 10"});
}

TEST(files, an_inline_function_in_two_files) {
  EXPECT_EQ(inline_kernel(10), 10);
  EXPECT_EQ(inline_kernel_from_helpers(10), 20);
  EXPECT_EQ(inline_kernel(10), 30);
}

TEST(files, local_functors_of_one_name) {
  EXPECT_EQ(ferry::sum(10, local_functor{}), -45);
  EXPECT_EQ(local_kernel_from_helpers(10), 4500);
}

TEST(library, its_kernels_run_and_throw) {
  const counts counted;
  EXPECT_EQ(library_sum(100), 2 * 4950);
  counted.expect_vectorized();
  expect_error<std::range_error>(library_fail, {"item 5 of the library"});
}

TEST(library, its_helpers_are_inlined) {
  check_vectorized([](index_t i) { return library_helper(i); });
}

} // namespace
