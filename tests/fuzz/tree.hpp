// A kernel as a tree of C++ fragments.
#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace fuzz {

/// What may stand in a node's place. Guards against undefined behaviour are in the text around a value, so
/// that any other value is as safe there.
enum class role { fixed, value, condition, index, statement, block };

struct node {
  node(std::string pattern, std::vector<node> parts = {})
      : text(std::move(pattern)), children(std::move(parts)) {}
  node(const char* pattern) : text(pattern) {}
  node(int number) : text(number < 0 ? "(" + std::to_string(number) + ")" : std::to_string(number)) {}

  std::string text; ///< `$0` to `$9` stand for the children; a block has only children
  std::vector<node> children;
  role is = role::fixed;
  std::string type;               ///< of a value
  std::vector<std::string> binds; ///< the counters, labels, `break` and `continue` that its children may use
};

node as(role is, node tree);
node typed(const std::string& type, node tree);
std::string print(const node& tree);
std::set<std::string> words_of(const std::string& text);

inline bool is_real(const std::string& type) { return type[0] == 'f'; }

/// Printed only if its name is used.
struct declaration {
  std::string name;
  node code;
};

struct kernel {
  std::uint64_t seed = 0;
  std::vector<declaration> host;   ///< before the lambda
  std::vector<declaration> locals; ///< at its top
  bool by_reference = false;       ///< the default capture
  std::vector<std::string> captured_otherwise;
  int launch_rank = 1;
  std::string parameters, extents;
  std::string group_size, prologue; ///< of a kernel that runs in groups
  std::string options;              ///< the members of its `ferry::options`
  node body{""};
  std::vector<std::array<int, 3>> sizes; ///< d, h and w of each launch
};

/// A function that launches the kernel, and its registration with the harness as `number`.
std::string print(const kernel& k, std::uint64_t number);

} // namespace fuzz
