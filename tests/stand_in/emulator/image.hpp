#pragma once

#include <string>
#include <string_view>

namespace stand_in {

/// PTX or a code object, as a driver is given it.
struct image {
  std::string_view bytes;
  std::string architecture; ///< "sm_75" or "gfx942"
  std::string ir;           ///< what FERRY_EMBED_IR=1 added
};

/// Each throws `failure` for an image that is malformed or has no IR.
image read_ptx(const void* start);
image read_code_object(const void* start);

/// Writes it to `folder`, under a name that is its hash and `extension`.
void save(const image& code, const std::string& folder, const char* extension);

} // namespace stand_in
