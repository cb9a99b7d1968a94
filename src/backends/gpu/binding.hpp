#pragma once

#include "backends/gpu/host_copy.hpp"
#include "backends/gpu/program.hpp"
#include "runtime/storage.hpp"

namespace ferry::detail::gpu {

/// The memory of one try at a launch: finds each root's bytes, puts them on the device, and afterwards keeps
/// or undoes what the kernel wrote. Its arrays are claimed for as long as it lives.
class binding {
public:
  binding(const gpu_program& program, const stage_use& use, gpu_context& device);
  binding(const binding&) = delete;

  /// False if some of a root's bytes are in an array and some are not.
  bool possible() const { return possible_; }

  /// With `may_skip`, memory that every item overwrites is not sent.
  void send(channel& line, bool may_skip);

  /// Whether it skipped any. Then a launch that stops early must be undone.
  bool skipped() const { return skipped_; }

  void keep(channel& line, bool completed);
  void undo(channel& line);

  /// For a failure of the driver's: trusts nothing on the device that another place has.
  void distrust(const gpu_context& device);

  /// Brings home what host code may reach through the pointers that an item has saved.
  void bring_arrays_home();

  word_list words;
  std::vector<device_address> buffers;
  device_address total; ///< of a reduction into an array

private:
  struct bound_root {
    const gpu_root* root;
    const std::byte* origin;
    region bytes;
    array_storage* array = nullptr;
    byte_range range{};
    host_copy* copy = nullptr;
    device_block saved{}; ///< the range as it was
  };

  void locate(bound_root& bound, std::vector<storage_handle>& arrays);
  void copy_parts_of(array_storage& array);
  void merge_host_copies();
  bool is_read(const bound_root& bound) const;
  region overwritten(const bound_root& bound) const;
  void send_array(bound_root& bound, channel& line, bool may_skip);
  void copy_tables(channel& line);
  void save(bound_root& bound, channel& line) const;

  const gpu_program& program_;
  const stage_use& use_;
  std::vector<bound_root> roots_;
  std::vector<host_copy> copies_;
  array_storage* total_array_ = nullptr;
  claim claim_;
  std::unique_lock<std::mutex> using_tables_;
  bool possible_ = true, skipped_ = false;
};

} // namespace ferry::detail::gpu
