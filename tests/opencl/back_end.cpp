#include "back_end.hpp"

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <stdexcept>

namespace opencl_test {

discovery discover(bool thorough) {
  void* library = dlopen(BACK_END, RTLD_NOW);
  if (!library) throw std::runtime_error(dlerror());
  discovery found;
  reinterpret_cast<decltype(&ferry_discover)>(dlsym(library, "ferry_discover"))({thorough, true}, found);
  return found;
}

gpu_device& device() {
  static const discovery found = discover(true);
  if (!found.devices.empty()) return *found.devices.front();
  std::printf("skipped: %s\n", found.remarks.front().c_str());
  std::exit(77);
}

} // namespace opencl_test
