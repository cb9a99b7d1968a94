#include "workspace.hpp"

#include <csignal>

#include <sys/stat.h>
#include <thread>
#include <unistd.h>

using namespace support;

namespace {

class cache : public workspace {
protected:
  void expect_cold(const words& settings = {}, place where = place::current()) const {
    expect_run({SCENARIOS, "plain"}, {"result=5450 compiled=2 "}, settings, 0, where);
  }
  void expect_warm(const words& settings = {}, place where = place::current()) const {
    expect_run({SCENARIOS, "plain"}, {"result=5450 compiled=0 ", "without LLVM"}, settings, 0, where);
  }

  /// After `damage` to each file, a run compiles again, and mends the cache.
  template <class Damage>
  void expect_mended(Damage damage, place where = place::current()) const {
    expect_run({SCENARIOS, "plain"}, {"result=5450"});
    for (const fs::path& file : cached_files()) damage(file);
    expect_cold({}, where);
    expect_warm({}, where);
  }
};

TEST_F(cache, a_warm_start_never_loads_the_compiler) {
  expect_cold();
  expect_warm();
  expect_run({SCENARIOS, "everything"}, {"result=2 compiled=1 "});
  expect_run({SCENARIOS, "everything"}, {"result=2 compiled=0 ", "without LLVM"});
}

TEST_F(cache, each_target_and_setting_has_its_own_entries) {
  const words gpu{"FERRY_DEVICE=cuda", "FERRY_EMBED_IR=1", "LD_LIBRARY_PATH=" STAND_IN};
  expect_cold();
  expect_cold({"FERRY_DISABLE=simd"});
  expect_cold({"FERRY_DISABLE=cache"});
  expect_run({SCENARIOS, "plain"}, {"result=5450 compiled=1 "}, gpu);
  expect_warm(gpu);
  expect_warm();
}

TEST_F(cache, an_edited_kernel_is_compiled_again) {
  for (const std::string value : {"11", "12"}) {
    write(folder / "app.cpp",
          "#include <ferry/ferry.hpp>\nconstexpr int table[] = {" + value +
              "};\nint main() { return ferry::sum(1, [](ferry::index_t i) { return table[i]; }); }");
    expect_run({driver, folder / "app.cpp", "-o", folder / "app"}, {});
    expect_run({folder / "app"}, {}, {}, std::stoi(value));
  }
}

TEST_F(cache, so_is_one_whose_callee_in_another_library_was_edited) {
  const words second{"LD_LIBRARY_PATH=" EDITIONS "/2"};
  expect_run({SCENARIOS, "across_files"}, {"result=4950 compiled=2 "});
  expect_run({SCENARIOS, "across_files"}, {"result=9900 compiled=1 "}, second);
  expect_run({SCENARIOS, "across_files"}, {"result=4950 compiled=0 "});
  expect_run({SCENARIOS, "across_files"}, {"result=9900 compiled=0 "}, second);
}

TEST_F(cache, a_captured_function_is_known_by_its_code) {
  expect_run({SCENARIOS, "through_pointer", "0"}, {"result=9900 compiled=2 "});
  expect_run({SCENARIOS, "through_pointer", "1"}, {"result=14850 compiled=1 "});
  expect_run({SCENARIOS, "through_pointer", "0"}, {"result=9900 compiled=0 "});
  expect_run({SCENARIOS, "through_pointer", "1"}, {"result=14850 compiled=0 "});
}

TEST_F(cache, keeps_any_number_of_constants) {
  expect_run({SCENARIOS, "constants", "20"}, {"result=940500 compiled=21 "});
  expect_run({SCENARIOS, "constants", "20"}, {"result=940500 compiled=0 "});
}

TEST_F(cache, damaged_entries_are_never_run) {
  expect_mended([](const fs::path& file) { fs::resize_file(file, 0); });
  expect_mended([](const fs::path& file) { fs::resize_file(file, fs::file_size(file) - 1); });
  expect_mended([](const fs::path& file) { write(file, contents(file) + "x"); });
  for (const int percent : {0, 5, 50, 99})
    expect_mended([=](const fs::path& file) {
      std::string bytes = contents(file);
      bytes[bytes.size() * percent / 100] ^= 1;
      write(file, bytes);
    });
}

TEST_F(cache, nor_are_foreign_ones) {
  expect_run({SCENARIOS, "everything"}, {});
  const std::string of_another_kernel = contents(cached_files().at(0));
  fs::remove_all(cache_folder);
  expect_mended([&](const fs::path& file) { write(file, of_another_kernel); });
  expect_mended(
      [](const fs::path& file) { fs::permissions(file, fs::perms::others_write, fs::perm_options::add); });
  expect_mended([](const fs::path& file) {
    fs::remove(file);
    mkfifo(file.c_str(), S_IRWXU);
  });
  if (geteuid() != 0) GTEST_SKIP() << "only root can give a file to another user";
  expect_mended([](const fs::path& file) { ASSERT_EQ(chown(file.c_str(), 12345, 12345), 0); });
}

TEST_F(cache, is_private) {
  const mode_t before = umask(0);
  expect_cold();
  umask(before);
  const auto is_private = [](const fs::path& path) {
    return (fs::status(path).permissions() & ~fs::perms::owner_all) == fs::perms::none;
  };
  EXPECT_TRUE(is_private(cache_folder));
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(cache_folder))
    EXPECT_TRUE(is_private(entry)) << entry;
}

TEST_F(cache, many_processes_fill_it_at_once) {
  {
    std::jthread users[6];
    for (std::jthread& user : users)
      user = std::jthread([&] { expect_run({SCENARIOS, "plain"}, {"result=5450"}); });
  }
  EXPECT_EQ(cached_files().size(), 2U);
  expect_warm();
}

/// The library ends the process after half of a write to the cache.
TEST_F(cache, a_kill_in_the_middle_of_a_write_leaves_no_entry) {
  write(folder / "kill.cpp", R"(#include <csignal>
    #include <sys/stat.h>
    #include <unistd.h>
    extern "C" int rename(const char* from, const char*) {
      struct stat status;
      return stat(from, &status) + truncate(from, status.st_size / 2) + raise(SIGKILL);
    })");
  expect_run({driver, "-shared", "-fPIC", folder / "kill.cpp", "-o", folder / "kill.so"}, {});
  fs::current_path(folder);
  expect_run({SCENARIOS, "plain"}, {}, {"LD_PRELOAD=./kill.so"}, 128 + SIGKILL);
  fs::current_path("/");
  EXPECT_EQ(cached_files().size(), 1U);
  expect_cold();
  expect_warm();
}

TEST_F(cache, a_folder_that_cannot_be_written_costs_only_time) {
  write(folder / "file", "");
  for (const fs::path& place :
       {folder / "file", folder / "file" / "below", fs::path("/proc/ferry"), fs::path("/sys")})
    EXPECT_EQ(expect_run({SCENARIOS, "plain"}, {}, {"FERRY_CACHE_DIR=" + place.string()}),
              "result=5450 compiled=2 specialized=0 moved=0 with LLVM\n");
  expect_cold({"FERRY_CACHE_DIR=", "XDG_CACHE_HOME=", "HOME="});
}

TEST_F(cache, and_so_does_a_full_or_read_only_disk) {
  const auto on_own_disk = [&](const std::string& options, const std::string& script) {
    return words{
        "unshare", "-rm",       "sh", "-c", "mount -t tmpfs -o " + options + " none \"$1\" && " + script,
        SCENARIOS, cache_folder};
  };
  fs::create_directory(cache_folder);
  if (run(on_own_disk("size=4k", "true")).status != 0)
    GTEST_SKIP() << "this machine gives no mount namespaces";
  const std::string twice = R"("$0" plain && "$0" plain && find "$1" -type f -name 'partial*')",
                    cold = "result=5450 compiled=2 specialized=0 moved=0 with LLVM\n";
  EXPECT_EQ(expect_run(on_own_disk("size=4k", R"(head -c 4096 /dev/zero >"$1/all" && )" + twice), {}),
            cold + cold);
  EXPECT_EQ(expect_run(on_own_disk("ro", twice), {}), cold + cold);
}

TEST_F(cache, stays_below_its_limit_and_keeps_what_is_in_use) {
  expect_cold();
  for (const fs::path& file : cached_files())
    for (int k = 0; k < 50; ++k) {
      const fs::path stale = file.parent_path() / ("stale" + std::to_string(k));
      write(stale, std::string(10000, 'x'));
      fs::last_write_time(stale, fs::last_write_time(stale) - std::chrono::hours(1));
    }
  fs::remove(cached_files().front());
  expect_run({SCENARIOS, "plain"}, {"compiled=1 "}, {"FERRY_CACHE_MIB=1"});
  std::uintmax_t in_shard = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(cached_files().front().parent_path()))
    in_shard += entry.file_size();
  EXPECT_LE(in_shard, (1U << 20) / 16);
  expect_warm();
}

TEST_F(cache, its_folder_may_be_typed_in_many_ways) {
  expect_cold();
  fs::current_path(folder);
  expect_warm({"FERRY_CACHE_DIR=my cache/"});
  fs::current_path("/");
  expect_warm({"FERRY_CACHE_DIR= " + cache_folder.string() + "\r"});
  expect_warm({"FERRY_CACHE_DIR=~/my cache", "HOME=" + folder.string()});
  expect_cold({"FERRY_CACHE_DIR=", "XDG_CACHE_HOME=", "HOME=" + folder.string()});
  expect_warm({"FERRY_CACHE_DIR=", "XDG_CACHE_HOME=" + (folder / ".cache").string()});
}

TEST_F(cache, the_tool_lists_it_and_clears_nothing_else) {
  expect_cold();
  expect_run({tool, "cache"}, {"2 files", "of at most 256 MiB", "scenarios.cpp:"});
  write(cache_folder / "notes.txt", "mine");
  expect_run({tool, "cache", "clear"}, {"removed 2 files"});
  EXPECT_EQ(cached_files(), std::vector{cache_folder / "notes.txt"});
  expect_cold();
}

} // namespace
