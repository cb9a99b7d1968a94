#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

namespace bench {

/// A new, empty folder for compiled kernels, which is removed with this object.
class temporary_cache {
public:
  temporary_cache() {
    if (!mkdtemp(folder_.data())) throw std::system_error(errno, std::generic_category(), folder_);
  }
  temporary_cache(const temporary_cache&) = delete;
  ~temporary_cache() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  /// Makes a contestant use it. Intel's OpenCL keeps no kernels on disk.
  std::vector<std::string> environment() const {
    return {"FERRY_CACHE_DIR=" + folder_, "POCL_CACHE_DIR=" + folder_ + "/pocl"};
  }

private:
  std::string folder_ = std::filesystem::temp_directory_path() / "ferry-bench-XXXXXX";
};

} // namespace bench
