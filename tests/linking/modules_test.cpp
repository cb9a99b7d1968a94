// This program does not link to Ferry. The runtime comes and goes with the modules.
#include <gtest/gtest.h>

#include <cstdint>
#include <dlfcn.h>
#include <fstream>
#include <stdexcept>

namespace {

class loaded_module {
public:
  explicit loaded_module(const char* path) : handle_(dlopen(path, RTLD_NOW | RTLD_LOCAL)) {
    if (!handle_) throw std::runtime_error(dlerror());
  }
  ~loaded_module() { dlclose(handle_); }
  loaded_module(const loaded_module&) = delete;
  loaded_module& operator=(const loaded_module&) = delete;

  std::int64_t sum(std::int64_t n) const {
    return reinterpret_cast<std::int64_t (*)(std::int64_t)>(dlsym(handle_, "library_sum"))(n);
  }
  void fail() const { reinterpret_cast<void (*)()>(dlsym(handle_, "library_fail"))(); }

private:
  void* handle_;
};

constexpr std::int64_t many = 1000000, total = many * (many - 1) / 2;

TEST(modules, one_may_launch_while_it_is_loaded) { EXPECT_EQ(loaded_module(EAGER_MODULE).sum(0), total); }

TEST(modules, two_with_the_same_names_keep_their_own_code) {
  const loaded_module three(MODULE_3), five(MODULE_5);
  EXPECT_EQ(three.sum(many), 3 * total);
  EXPECT_EQ(five.sum(many), 5 * total);
}

TEST(modules, one_loaded_in_the_place_of_another_gets_none_of_its_code) {
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(loaded_module(MODULE_3).sum(many), 3 * total);
    EXPECT_EQ(loaded_module(MODULE_5).sum(many), 5 * total);
  }
  EXPECT_EQ(dlopen(MODULE_3, RTLD_NOW | RTLD_NOLOAD), nullptr) << "the module was never unloaded";
}

TEST(modules, closing_one_unloads_its_kernels) {
  const auto kernels = [] {
    std::ifstream maps("/proc/self/maps");
    int count = 0;
    for (std::string line; std::getline(maps, line);) count += line.find("kernel at") != std::string::npos;
    return count;
  };
  {
    const loaded_module three(MODULE_3);
    EXPECT_EQ(three.sum(many), 3 * total);
    EXPECT_GT(kernels(), 0);
  }
  EXPECT_EQ(kernels(), 0);
}

TEST(modules, exceptions_cross_the_boundary) {
  for (int round = 0; round < 2; ++round) {
    const loaded_module three(MODULE_3);
    try {
      three.fail();
      ADD_FAILURE() << "nothing was thrown";
    } catch (const std::range_error& thrown) {
      EXPECT_STREQ(thrown.what(), "item 5 of the library");
    }
  }
}

} // namespace
