#pragma once

#include <ferry/options.hpp>

namespace ferry::detail {

/// The options of the innermost scope on this thread, or null. A running item is in its launch's scope.
const options*& scope_options();

/// `chosen`, with what it leaves out taken from the scope. Throws `usage_error` for a timeout that is no
/// time.
options with_scope(const options& chosen);

} // namespace ferry::detail
