#pragma once

namespace ferry::detail {

/// Which items make a store that the compiler has found to be a race, if there are two of them.
enum class race_kind : int {
  all_items,
  all_of_row,
  some_items,
  several_items ///< a device has seen two
};

} // namespace ferry::detail
