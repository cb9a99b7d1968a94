// How the GPU back ends and compiled code call each other.
#pragma once

#include <cstdint>

namespace ferry::detail {

/// The numbers that an entry may ask for. A launch is cut into pieces, and each piece is one grid.
enum gpu_word : std::uint32_t {
  width_word,
  height_word,
  items_word,      ///< in the whole launch
  first_item_word, ///< of the piece, in row-major order; then its position
  first_z_word,
  first_y_word,
  first_x_word,
  row_threads_word, ///< in a map, how many threads share a row
  count_word,       ///< the threads of a map that have items, or the values of a reduction
  has_init_word,
  frame_address_word, ///< where the host will put the frame of a failing item
  // In groups, the width, the height and the positions count groups.
  depth_word,
  size_z_word,
  size_y_word,
  size_x_word,
  first_value_word, ///< from here on, one for each of `gpu_code::values`
};

/// The memory that an entry may ask for.
enum gpu_buffer : std::uint32_t {
  /// 64-bit words, all ones until an item stops. Word K has a key in its high half and the K-th 32 bits of a
  /// frame in its low half, and is updated by an atomic minimum. So the frame of the lowest item wins whole,
  /// with no lock. After the frame comes a word for each store that may be a race.
  status_buffer,
  flags_buffer,   ///< see `gpu_stream::flags`
  spilled_buffer, ///< the words that do not fit among the parameters
  totals_in_buffer,
  totals_out_buffer, ///< one value for each group of a reduction
  init_buffer,
  tables_buffer,     ///< in constant memory
  first_root_buffer, ///< from here on, one for each of `gpu_code::roots`
};

/// Constant memory has a place for each table, in which it is aligned as on the host.
inline constexpr std::size_t max_tables = 4, max_table_bytes = 8 << 10, table_stride = max_table_bytes + 16,
                             all_table_bytes = max_tables * table_stride;

/// In PTX, constant memory is the module's own variable.
inline constexpr const char* tables_symbol = "ferry_tables";

/// An item's key is its place in the piece, counted from 1.
inline constexpr std::uint32_t cancelled_key = 0, combining_key = 0xfffffffe;

/// `items_entry` runs items. In a reduction, `totals_entry` runs the further levels of the tree.
enum gpu_entry_number : std::uint32_t { items_entry, totals_entry };

} // namespace ferry::detail
