#pragma once

#include "dice.hpp"
#include "tree.hpp"

namespace fuzz {

/// A kernel with no race and no undefined behaviour, at any size.
kernel generate(std::uint64_t seed);

/// A coordinate of the item, and the extent that it stays below.
struct axis {
  std::string coordinate, extent;
};

/// One dimension of a buffer, of `scale * extent + padding` elements. A scale of 0 stands for the scalar `m`.
struct dimension {
  axis along;
  int scale = 1;
  int padding = 0;
  int permutation = 0; ///< of an output: how items map to their own places
  bool planar = false; ///< of an output: an item's places are an extent apart, rather than side by side

  node factor() const { return scale ? node(scale) : node("m"); }
  node size() const;
};

struct buffer {
  std::vector<std::string> names; ///< handles on the same elements
  std::string type;
  std::vector<dimension> dimensions;
  bool flat = false;   ///< has rank 1, and the kernel combines the indices
  bool vector = false; ///< a `std::vector`, and else a `ferry::array`
};

struct variable {
  std::string name, type;
  int length = 0; ///< of an array
};

struct counter {
  std::string name;
  bool uniform = false;
  std::string below{};  ///< if not empty, the counter is at least 0 and less than this
  bool centred = false; ///< runs over the neighbours of a coordinate
  bool meets = false;   ///< its loop may hold barriers, so that items may not leave it one by one
};

/// So that a seed gives one kernel under any compiler, an expression makes at most one random choice, unless
/// the choices are the elements of a braced list.
class generator {
public:
  explicit generator(std::uint64_t seed) : roll_(seed) { result_.seed = seed; }
  kernel run();

private:
  // generator.cpp: declarations and sizes
  void choose_launch();
  void declare_scalars();
  void declare_variables();
  void choose_sizes();
  node store_result(const variable& result);
  buffer declare_buffer(const std::string& type, std::vector<dimension> dimensions, bool output);
  buffer declare_input(const std::string& type);
  buffer declare_output(const std::string& type, int scale);
  std::string fresh(const char* prefix) { return prefix + std::to_string(names_++); }
  std::string number_type() { return roll_.one_of(palette_); }
  std::string integer_type();
  std::string element_type() { return roll_.percent(20) ? "record" : number_type(); }
  std::string layout_of(const std::string& type) const;

  // values.cpp
  node value(const std::string& type, int depth);
  node uniform_value(const std::string& type, int depth);
  node leaf(const std::string& type, int depth);
  node literal(const std::string& type);
  node integer_operation(const std::string& type, int depth);
  node real_operation(const std::string& type, int depth);
  node record_value(int depth);
  node number_in(const std::string& type, node object);
  node condition(int depth);
  node position_test();
  node rare_condition();
  static node convert(const std::string& type, node number);

  // accesses.cpp
  node load(const buffer& from, int depth);
  node stray_load(const buffer& from, node when);
  node own_element(const buffer& output, int depth, const std::string& slot = "");
  node private_element(const variable& holder, int depth);
  node safe_index(const dimension& in, int depth);
  node edge_index(const dimension& in, int depth);
  node own_index(const dimension& in, int depth, const std::string& slot);
  node nearby(const dimension& in, const std::string& type, int depth);
  node offset(const std::string& type, int depth);
  node coordinate(const axis& along, const std::string& type);
  std::string index_type() { return roll_.one_of({"i32", "i64"}); }
  std::string access_pattern(const buffer& to);

  // statements.cpp
  node block(int count, bool converged = false);
  node statement();
  node assignment();
  node store();
  node branch();
  node selection();
  node loop();
  node loop_around(node header, counter count, int trips);
  node long_loop();
  node jump();
  node opaque_call();
  node try_block();
  node failure(node when);
  variable integer_variable() const { return variables_.front(); }

  // groups.cpp
  bool grouped() const { return result_.seed % 5 == 0; }
  void choose_groups();
  void declare_shared_memory();
  node atomic_update();
  node post();
  node meeting();
  node collective();
  node group_condition();
  node meeting_branch();
  node meeting_loop();

  dice roll_;
  kernel result_;
  int names_ = 0;

  std::vector<std::string> palette_, fields_; ///< this kernel's number types, and those of its `record`
  std::vector<axis> axes_;                    ///< slowest first
  std::vector<variable> scalars_, variables_;
  std::vector<buffer> inputs_, outputs_;
  int control_ = 0; ///< the percentage of statements that hold others
  bool exits_ = false, failures_ = false, atomics_ = false;
  std::array<int, 3> whole_groups_{1, 1, 1}; ///< the sizes are multiples of these
  std::string board_type_;
  int statements_left_ = 0;

  // Where the next fragment goes.
  bool uniform_ = false;
  bool converged_ = true; ///< all live items of a group get there together
  std::vector<counter> counters_;
  std::vector<std::string> labels_;
  int nesting_ = 0;
  int trips_ = 1, most_trips_ = 1;
};

} // namespace fuzz
