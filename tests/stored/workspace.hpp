#pragma once

#include "support/command.hpp"
#include "support/expect.hpp"

#include <filesystem>

namespace support {

namespace fs = std::filesystem;
using words = std::vector<std::string>;

/// A test with a folder of its own, which has the kernel cache of the programs that it runs.
class workspace : public testing::Test {
protected:
  workspace();
  ~workspace() override;

  std::string expect_run(const words& command, texts parts, words settings = {}, int status = 0,
                         place where = place::current()) const;

  /// In order of their names.
  std::vector<fs::path> cached_files() const;

  static std::string contents(const fs::path& file);
  static void write(const fs::path& file, const std::string& text);

  const std::string tool = FERRY_PREFIX "/bin/ferry", driver = FERRY_PREFIX "/bin/ferry++";
  const fs::path folder, cache_folder;
};

} // namespace support
