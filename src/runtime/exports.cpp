#include "runtime/exports.hpp"

#include "runtime/process.hpp"

#include <algorithm>

#include <unordered_map>

namespace ferry::detail {
namespace {

/// Not `process_mutex`: files register under the dynamic linker's lock, which a compilation takes under that
/// one.
constinit std::mutex mutex;
constinit std::atomic<unsigned> unloaded{0};

struct registry {
  std::vector<const embedded_exports*> files;
  std::unordered_map<const void*, exported_function> functions;
  std::size_t indexed = 0; ///< files are indexed at the first lookup, so that start-up stays cheap
};

registry& loaded() {
  static auto* const once = new registry;
  return *once;
}

} // namespace

void ferry_register_exports(const embedded_exports* exports) noexcept {
  const std::lock_guard lock(mutex);
  loaded().files.push_back(exports);
}

void ferry_unregister_exports(const embedded_exports* exports) noexcept {
  const std::lock_guard lock(mutex);
  registry& all = loaded();
  std::erase(all.files, exports);
  if (all.indexed > 0) all.functions = {};
  all.indexed = 0;
  unloaded += !process_is_ending();
}

unsigned files_unloaded() { return unloaded.load(std::memory_order_relaxed); }

exported_function find_export(const void* address) {
  const std::lock_guard lock(mutex);
  registry& all = loaded();
  for (; all.indexed < all.files.size(); ++all.indexed) {
    const embedded_exports& file = *all.files[all.indexed];
    for (std::uint64_t k = 0; k < file.function_count; ++k)
      all.functions.try_emplace(file.functions[k], &file.module, k, file.hash);
  }
  const auto found = all.functions.find(address);
  return found == all.functions.end() ? exported_function{} : found->second;
}

} // namespace ferry::detail
