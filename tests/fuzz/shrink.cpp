#include "shrink.hpp"

#include <algorithm>
#include <cctype>

namespace fuzz {
namespace {

constexpr std::size_t batch_size = 5;

/// Whether the tree uses only the counters, labels and jumps that are bound around each use.
bool is_well_scoped(const node& tree, std::set<std::string> bound) {
  bound.insert(tree.binds.begin(), tree.binds.end());
  for (const std::string& word : words_of(tree.text)) {
    const bool is_jump = tree.children.empty() && (word == "break" || word == "continue");
    const bool is_counter =
        word.size() > 1 && word[0] == 'k' && std::isdigit(static_cast<unsigned char>(word[1]));
    if ((is_jump || is_counter || word.starts_with("done")) && !bound.contains(word)) return false;
  }
  return std::ranges::all_of(tree.children, [&](const node& child) { return is_well_scoped(child, bound); });
}

/// The outermost nodes below `tree` that could stand in the place of `like`.
void collect_substitutes(const node& tree, const node& like, std::vector<node>& found) {
  for (const node& child : tree.children) {
    if (like.is == role::statement ? child.is == role::block : child.is == like.is && child.type == like.type)
      found.push_back(child);
    else if (like.is == role::value && child.is == role::value && like.type != "record" &&
             child.type != "record" && (is_real(like.type) || !is_real(child.type)))
      found.push_back(typed(like.type, {like.type + "($0)", {child}}));
    else
      collect_substitutes(child, like, found);
  }
}

std::vector<node> simpler_forms(const node& tree) {
  std::vector<node> forms;
  switch (tree.is) {
  case role::fixed:
  case role::block: return {};
  case role::index: return {as(role::index, 0)};
  case role::statement: forms = {as(role::block, "")}; break;
  case role::condition: forms = {as(role::condition, "true"), as(role::condition, "false")}; break;
  case role::value: forms = {typed(tree.type, tree.type + (tree.type == "record" ? "{}" : "(1)"))}; break;
  }
  if (tree.is != role::condition || !tree.children.empty()) collect_substitutes(tree, tree, forms);
  return forms;
}

/// Merges the blocks that have replaced statements into the blocks around them.
void flatten(node& tree) {
  std::vector<node> children;
  for (node& child : tree.children) {
    flatten(child);
    if (tree.is == role::block && child.is == role::block)
      children.insert(children.end(), child.children.begin(), child.children.end());
    else
      children.push_back(child);
  }
  tree.children = children;
}

void list_nodes(node& tree, std::vector<node*>& nodes) {
  nodes.push_back(&tree);
  for (node& child : tree.children) list_nodes(child, nodes);
}

/// Every kernel that is one step simpler: fewer sizes first, then fewer statements, then simpler expressions.
std::vector<kernel> simpler_kernels(kernel k) {
  std::vector<kernel> found;
  const std::size_t length = print(k, 0).size();
  const auto offer = [&](kernel candidate) {
    flatten(candidate.body);
    if (is_well_scoped(candidate.body, {}) && print(candidate, 0).size() < length)
      found.push_back(std::move(candidate));
  };
  const auto offer_changed = [&](const auto& change) {
    kernel candidate = k;
    change(candidate);
    offer(std::move(candidate));
  };
  for (const auto& size : k.sizes) offer_changed([&](kernel& one) { one.sizes = {size}; });
  for (std::size_t at = k.sizes.size(); k.sizes.size() > 2 && at-- > 0;)
    offer_changed([&](kernel& fewer) { fewer.sizes.erase(fewer.sizes.begin() + at); });
  offer_changed([](kernel& plain) { plain.options.clear(); });

  std::vector<node*> nodes;
  list_nodes(k.body, nodes);
  for (declaration& local : k.locals) list_nodes(local.code, nodes);
  for (const bool statements : {true, false})
    for (node* place : nodes) {
      if ((place->is == role::statement) != statements) continue;
      for (node& form : simpler_forms(*place)) {
        std::swap(*place, form);
        offer(k);
        std::swap(*place, form);
      }
    }
  return found;
}

} // namespace

kernel shrink(kernel failing, const failure_finder& first_failing) {
  // After a success the search goes on from the same place, since the earlier steps will mostly fail again.
  for (bool shrunk = true; shrunk;) {
    shrunk = false;
    std::vector<kernel> candidates = simpler_kernels(failing);
    for (std::size_t next = 0; next < candidates.size();) {
      const std::size_t end = std::min(next + batch_size, candidates.size());
      const std::optional<std::size_t> hit =
          first_failing({candidates.begin() + next, candidates.begin() + end});
      next = hit ? next + *hit : end;
      if (!hit) continue;
      const bool fewer_sizes = candidates[next].sizes.size() < failing.sizes.size();
      failing = candidates[next];
      if (fewer_sizes) next = 0;
      candidates = simpler_kernels(failing);
      shrunk = true;
    }
  }
  return failing;
}

} // namespace fuzz
