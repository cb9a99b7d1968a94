#include "workspace.hpp"

#include <algorithm>
#include <fstream>
#include <unistd.h>

namespace support {

workspace::workspace()
    : folder(fs::temp_directory_path() / ("ferry stored " + std::to_string(getpid()))),
      cache_folder(folder / "my cache") {
  fs::create_directories(folder);
}

workspace::~workspace() {
  std::error_code ignored;
  fs::remove_all(folder, ignored);
}

std::string workspace::expect_run(const words& command, texts parts, words settings, int status,
                                  place where) const {
  settings.push_back("FERRY_CACHE_DIR=" + cache_folder.string());
  const outcome got = run(command, settings);
  if (got.status != status) fail("exit status " + std::to_string(got.status) + ": " + got.output, where);
  expect_contains(got.output, parts, where);
  return got.output;
}

std::vector<fs::path> workspace::cached_files() const {
  std::vector<fs::path> files;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(cache_folder, ignored))
    if (entry.is_regular_file()) files.push_back(entry.path());
  std::ranges::sort(files);
  return files;
}

std::string workspace::contents(const fs::path& file) {
  std::ifstream in(file, std::ios::binary);
  return {std::istreambuf_iterator<char>(in), {}};
}

void workspace::write(const fs::path& file, const std::string& text) {
  std::ofstream(file, std::ios::binary) << text;
}

} // namespace support
