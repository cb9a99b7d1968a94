#include "tree.hpp"

#include <cctype>
#include <ranges>

namespace fuzz {
namespace {

std::string indented(const std::string& lines) {
  std::string result;
  for (const char letter : lines) {
    if (result.empty() || result.back() == '\n') result += "  ";
    result += letter;
  }
  return result;
}

std::string statements_of(const node& block) {
  std::string lines;
  for (const node& statement : block.children) lines += print(statement) + "\n";
  return lines;
}

/// The declarations that `user` needs, directly or through a later one.
std::string needed(const std::vector<declaration>& declarations, const std::string& user) {
  std::set<std::string> used = words_of(user);
  std::string lines;
  for (const declaration& candidate : std::views::reverse(declarations)) {
    if (!used.contains(candidate.name)) continue;
    const std::string line = print(candidate.code) + "\n";
    used.merge(words_of(line));
    lines.insert(0, line);
  }
  return lines;
}

} // namespace

node as(role is, node tree) {
  tree.is = is;
  return tree;
}

node typed(const std::string& type, node tree) {
  tree.type = type;
  return as(role::value, std::move(tree));
}

std::string print(const node& tree) {
  if (tree.is == role::block) return "{\n" + indented(statements_of(tree)) + "}";
  if (tree.children.empty()) return tree.text; // it may be part of another pattern
  std::string result;
  for (std::size_t at = 0; at < tree.text.size(); ++at) {
    if (tree.text[at] == '$')
      result += print(tree.children.at(tree.text[++at] - '0'));
    else
      result += tree.text[at];
  }
  return result;
}

std::set<std::string> words_of(const std::string& text) {
  std::set<std::string> words;
  std::string word;
  for (const char letter : text + " ") {
    if (std::isalnum(static_cast<unsigned char>(letter)) || letter == '_') {
      word += letter;
    } else if (!word.empty()) {
      words.insert(word);
      word.clear();
    }
  }
  return words;
}

std::string print(const kernel& k, std::uint64_t number) {
  std::string body = statements_of(k.body);
  body.insert(0, k.prologue + needed(k.locals, body));

  const std::set<std::string> used = words_of(body);
  std::string captures = k.by_reference ? "&" : "=";
  for (const std::string& name : k.captured_otherwise)
    if (used.contains(name)) captures += (k.by_reference ? ", " : ", &") + name;

  const std::string launch = (k.group_size.empty() ? "t.launch<" : "t.launch_groups<") +
                             std::to_string(k.launch_rank) + ">({" + k.extents +
                             (k.group_size.empty() ? "" : "}, {" + k.group_size) + "}, [" + captures + "](" +
                             k.parameters + ") {\n" + indented(body) + "}" +
                             (k.options.empty() ? "" : ", {" + k.options + "}") + ");\n";
  std::string sizes;
  for (const auto [d, h, w] : k.sizes)
    sizes += print(node(sizes.empty() ? "{$0, $1, $2}" : ", {$0, $1, $2}", {d, h, w}));

  return print(node(
      "static void kernel_$0(trial& t) {\n$1}\n"
      "static const registration case_$0({$0U, $2U, kernel_$0, {$3}});\n",
      {std::to_string(number), indented(needed(k.host, launch) + launch), std::to_string(k.seed), sizes}));
}

} // namespace fuzz
