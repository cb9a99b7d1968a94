#include "runtime/libraries.hpp"

#include <dlfcn.h>
#include <filesystem>

namespace ferry::detail {
namespace {

/// Found at start-up, before the program can change its working directory.
const std::filesystem::path* const own_path = [] {
  Dl_info self{};
  dladdr(reinterpret_cast<const void*>(&load_entry), &self);
  std::error_code ignored;
  return new std::filesystem::path(std::filesystem::absolute(self.dli_fname, ignored));
}();

} // namespace

const char* runtime_path() { return own_path->c_str(); }

void* load_entry(const std::string& name, const char* symbol, std::string& problem) {
  void* library =
      dlopen((own_path->parent_path() / ("libferry-" + name + ".so")).c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* entry = library ? dlsym(library, symbol) : nullptr;
  if (!entry) problem = dlerror();
  return entry;
}

} // namespace ferry::detail
