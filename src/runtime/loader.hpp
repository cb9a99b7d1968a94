#pragma once

#include <span>
#include <string>

namespace ferry::detail {

/// Loads a shared object from memory, and binds each `ferry.host.K` in it to `symbols[K]`. Returns its
/// handle, for `dlsym`. The caller holds `process_mutex`.
void* load_shared_object(const std::string& image, std::span<const void* const> symbols);

} // namespace ferry::detail
