// Variants in the disk cache. A key covers all that is known before the guards are tested.
#pragma once

#include "runtime/variant.hpp"

namespace ferry::detail {

std::string cache_key(const variant& model, const stage_use& use, bool rival);
std::string continuation_key(const std::string& bitcode);

/// With `rejected`, it records that this specialized variant proved slower, so that nobody makes it again.
void store_variant(const std::string& key, const compile_result& compiled, bool rejected = false);

enum class stored_kind { best, specialized, rival };

struct stored_search {
  std::unique_ptr<variant> found; ///< not loaded yet
  bool rejected = false;          ///< some specialized variant that fits was
};

/// The variant that fits, and that has the most values compiled in.
stored_search find_stored(backend& device, const stage_use& use, stored_kind wanted);

/// Finds this process's addresses for the symbols of a variant from another. Returns false if a function that
/// it took from another file has changed. With `strict`, so does a function that has gained IR.
bool bind_symbols(variant& stored, const stage_use& use, bool strict);

} // namespace ferry::detail
