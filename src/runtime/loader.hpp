#pragma once

#include "common/compiler_interface.hpp"
#include "common/memory_file.hpp"

namespace ferry::detail {

/// Compiled code in this process.
class shared_object {
public:
  /// Loads `image`, and binds it to the host symbols of `compiled`. The caller holds `process_mutex`.
  shared_object(const std::string& image, const std::string& kernel_name, const compile_result& compiled);
  shared_object(const shared_object&) = delete;
  ~shared_object();

  void* find(const char* symbol) const;

private:
  void* handle_;
  std::optional<memory_file> file_; ///< stays open for a debugger
};

/// Whether the dynamic linker has called this thread's code, as it does a library's constructors.
bool is_inside_dynamic_linker();

} // namespace ferry::detail
