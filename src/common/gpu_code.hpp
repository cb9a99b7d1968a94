// What the compiler tells the runtime of a GPU variant.
//
// A pointer in a kernel is always the host's address. Only an access goes to the device's copy, through the
// root that holds it.
#pragma once

#include "common/gpu_abi.hpp"

#include <ferry/detail/stage.hpp>

#include <string>
#include <vector>

namespace ferry::detail {

/// The widest access of a kernel. Memory on a device is aligned as on the host, up to this many bytes.
inline constexpr std::uint64_t gpu_alignment = 16;

/// A number that the host works out for each launch.
struct gpu_value {
  enum class source {
    closure, ///< its address
    symbol,  ///< the address of host symbol `of`
    field,   ///< `size` bytes at `offset` from the address that is word `of`
    origin,  ///< the host's address for the buffer of root `of`
    begin,   ///< and the range that the buffer leads to
    size
  };
  source from;
  std::uint32_t of = 0;
  std::int64_t offset = 0;
  std::uint32_t size = 0;

  bool operator==(const gpu_value&) const = default;
};

/// A number of bytes: `factor`, times a word's `bits` low bits if there are any.
struct gpu_product {
  std::int64_t factor = 0;
  std::uint32_t word = 0, bits = 0;
};

/// Each item that completes writes `step[2]` bytes, at `offset + z * step[0] + y * step[1] + x * step[2]`.
struct gpu_coverage {
  std::int64_t offset = 0;
  gpu_product step[3];
};

/// Host memory that a kernel uses through a buffer.
struct gpu_root {
  enum class source {
    capture,  ///< what capture `of` refers to
    pointer,  ///< the array into which word `of` points
    global,   ///< `bytes` at host symbol `of`
    constant, ///< the same, and it never changes
    literal,  ///< `data`
    result    ///< the array that receives the items' values
  };
  source from;
  std::uint32_t of = 0;
  std::uint64_t bytes = 0;
  std::string data{};
  bool read = false, written = false;
  std::uint32_t grain = 8; ///< each store writes whole, aligned units of this size
  gpu_coverage covered{};
};

struct gpu_entry {
  std::string name;
  std::vector<std::uint32_t> buffers{}, words{}, spilled_words{};
  std::uint32_t span = 1; ///< in a reduction, how many values one group reduces
};

struct gpu_code {
  std::vector<gpu_value> values;
  std::vector<gpu_root> roots;
  std::vector<gpu_entry> entries;
  std::uint32_t group_size = 1; ///< in threads; 0 if each launch has its own
  std::uint32_t run = 1;        ///< neighbouring items of one thread
  std::uint32_t status_words = 0;
  bool checks_races = false;
  bool has_atomics = false;

  // The variant serves the launches for which exactly the same is true of these.
  struct multiple {
    std::uint32_t word, of;
  };
  struct pointer {
    std::uint32_t word;
    bool into_array;
  };
  struct table {
    std::uint32_t root;
    bool is_constant; ///< the root is read from constant memory, which is as `takes_table` says
  };
  std::vector<table> tables;
  index_t items_for_tables = 0;
  bool takes_table(index_t bytes, index_t items) const {
    return bytes <= index_t(max_table_bytes) && items >= items_for_tables;
  }

  std::vector<multiple> multiples; ///< all hold if it is `aligned`
  bool aligned = true;
  std::vector<pointer> pointers;
  index_t many_items = 0; ///< a launch is `large` from this size on
  bool large = true;
};

/// On a GPU a reduction is one stage, whose closure is these two pointers.
struct joint_closure {
  const void *map, *combine;
};

/// The stage that takes a `joint_closure`: the map's code, with the captures of both.
class joint_stage {
public:
  joint_stage(const stage& map, const stage& combine)
      : code{map.module, map.hash, map.name, nullptr, 0, nullptr} {
    for (const stage* part : {&map, &combine}) {
      const auto first = static_cast<std::uint32_t>(all_.size());
      all_.insert(all_.end(), part->captures, part->captures + part->capture_count);
      all_[first].kind = capture_kind::reference;
      all_[first].offset = part == &map ? offsetof(joint_closure, map) : offsetof(joint_closure, combine);
      for (std::size_t k = first + 1; k < all_.size(); ++k) all_[k].parent += first;
    }
    code.captures = all_.data();
    code.capture_count = all_.size();
  }
  joint_stage(const joint_stage&) = delete;

  stage code;

private:
  std::vector<capture> all_{{"", capture_kind::closure, 0, 0, sizeof(joint_closure), 1, 1}};
};

} // namespace ferry::detail
