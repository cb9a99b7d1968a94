// Indices. Loads stay in bounds at any size, and each item stores only to places of its own.
#include "generator.hpp"

#include <algorithm>

namespace fuzz {
namespace {

node cast(const std::string& type, node number) { return {type + "($0)", {std::move(number)}}; }

} // namespace

/// An element, with `$0`, `$1` and `$2` for its indices.
std::string generator::access_pattern(const buffer& to) {
  std::string indices = "$0";
  const std::string type = roll_.one_of({"i32", "i64", "u32"});
  for (std::size_t k = 1; k < to.dimensions.size(); ++k) {
    const std::string next = "$" + std::to_string(k);
    indices = print(to.flat ? node("$0($1) * $0($2) + $0($3)", {type, indices, to.dimensions[k].size(), next})
                            : node("$0, $1", {indices, next}));
  }
  const bool brackets = to.flat || to.dimensions.size() == 1;
  return roll_.one_of(to.names) + (brackets ? "[" + indices + "]" : "(" + indices + ")");
}

node generator::load(const buffer& from, int depth) {
  node access(access_pattern(from));
  for (const dimension& each : from.dimensions)
    access.children.push_back(as(role::index, safe_index(each, depth)));
  if (!roll_.percent(15)) return access;

  // One index may stray, behind a guard.
  const int guarded = roll_.below(from.dimensions.size());
  const dimension& in = from.dimensions[guarded];
  access.children[guarded] = nearby(in, index_type(), depth);
  const node guard(
      roll_.one_of({"$0 >= 0 && $0 < $1", "u64($0) < u64($1)", "!($0 < 0 || $0 >= $1)", "u32($0) < u32($1)"}),
      {"$" + std::to_string(guarded), in.size()});
  access.text = "(" + print(guard) + " ? " + access.text + " : " + from.type + "{})";
  return access;
}

/// A load from a `ferry::array` that fails `when`, or else near the rim.
node generator::stray_load(const buffer& from, node when) {
  node access(access_pattern(from));
  for (const dimension& each : from.dimensions) access.children.push_back(safe_index(each, 0));
  const int stray = roll_.below(from.dimensions.size());
  node& index = access.children[stray];
  if (roll_.percent(50))
    index = nearby(from.dimensions[stray], index_type(), 0);
  else
    index = node("($0 ? $1 : i64($2))",
                 {std::move(when), roll_.one_of<node>({-1, from.dimensions[stray].size(), 1000000}), index});
  return access;
}

/// With a `slot`, that one of the item's places along the last dimension.
node generator::own_element(const buffer& output, int depth, const std::string& slot) {
  node access(access_pattern(output));
  for (const dimension& each : output.dimensions) access.children.push_back(own_index(each, depth, slot));
  return access;
}

node generator::private_element(const variable& holder, int depth) {
  if (!holder.length) return holder.name;
  node index = roll_.below(holder.length);
  if (!counters_.empty() && roll_.percent(40))
    index = node("u32($0) % $1", {roll_.one_of(counters_).name, holder.length});
  else if (depth >= 0 && roll_.percent(75))
    index = node("$0 % $1",
                 {roll_.percent(30) ? uniform_value("u32", 0) : value("u32", depth - 1), holder.length});
  return {"$0[$1]", {holder.name, as(role::index, index)}};
}

/// The item's coordinate, or a counter with the same range.
node generator::coordinate(const axis& along, const std::string& type) {
  for (const counter& count : counters_)
    if (count.below == along.extent && roll_.percent(70)) return cast(type, count.name);
  return cast(type, along.coordinate);
}

/// A signed number far from overflow.
node generator::offset(const std::string& type, int depth) {
  if (!counters_.empty() && roll_.percent(60)) return cast(type, roll_.one_of(counters_).name);
  if (depth > 0 && roll_.percent(15)) return cast(type, value("i8", depth - 1));
  if (roll_.percent(20)) return cast(type, roll_.one_of({"r", "-r", "m"}));
  return roll_.one_of({-1, -1, 1, 1, -2, 2, 3, -5, 17});
}

/// An index of a signed `type` that may lie outside.
node generator::nearby(const dimension& in, const std::string& type, int depth) {
  for (const counter& count : counters_)
    if (count.centred && roll_.percent(60)) return cast(type, count.name);
  return {roll_.one_of({"($0 + $1)", "($0 + $1)", "($0 + $1)", "($0 - $1)", "($0 * $2 + $1)",
                        "($3 - $0 + $1)", "($0 * 2 - $1)", "(($0 + $1) / 2)", "(($0 + $1) >> 1)"}),
          {coordinate(in.along, type), offset(type, depth), cast(type, in.factor()), cast(type, in.size())}};
}

node generator::edge_index(const dimension& in, int depth) {
  const std::string type = index_type();
  return {roll_.one_of({"std::clamp<$2>($0, 0, $1 - 1)", "std::min<$2>(std::max<$2>($0, 0), $1 - 1)",
                        "($0 < 0 ? 0 : $0 >= $1 ? $1 - 1 : $0)", "($0 % $1 + $1) % $1", "u32($0) % u32($1)",
                        "u64($0) % u64($1)", "($0 & mask_$3)", "std::min<$2>(std::abs($0), $1 - 1)",
                        "std::min<u32>($0, $1 - 1)", "u8($0) % $1", "std::abs($0 % $1)"}),
          {nearby(in, type, depth), cast(type, in.size()), type, in.along.extent}};
}

node generator::safe_index(const dimension& in, int depth) {
  const std::string type = roll_.one_of({"i32", "i32", "i64", "i64", "u32", "u64"});
  const node at = coordinate(in.along, type), size = cast(type, in.size());
  const int choice = roll_.below(100);
  if (choice < 22) return edge_index(in, depth);
  if (choice < 28)
    return {roll_.one_of({"($0 + $1 - 1) % $1", "($0 + 1) % $1", "($0 == 0 ? $1 - 1 : $0 - 1)",
                          "($0 + 1 < $1 ? $0 + 1 : 0)", "($0 * 3 + m) % $1"}),
            {at, size}};
  if (choice < 35)
    return {roll_.one_of({"$0 / 2", "$0 >> 2", "$0 % 5", "$0 / m", "$0 % m", "($0 & ~3)", "u8($0)",
                          "($0 & 15)", "$0 / m * m", "$0 - $0 % 3"}),
            {at}};
  if (choice < 39) return {"$0 % u32($1)", {uniform_value("u32", 0), size}};
  if (choice < 48 && depth > 0)
    return {roll_.one_of({"$0 % u32($1)", "std::min<u32>($0, $1 - 1)", "($0 & mask_$2)"}),
            {value("u32", depth - 1), size, in.along.extent}};

  node affine("$0 + $1", {at, roll_.between(0, in.padding)});
  if (in.scale != 1 && roll_.percent(85)) {
    node within = roll_.below(std::max(in.scale, 1) + in.padding);
    for (const counter& count : counters_)
      if (count.below == print(in.factor())) within = count.name;
    affine = node("$0 * $1 + $2", {at, cast(type, in.factor()), cast(type, within)});
  }
  return roll_.percent(15) ? node("$0 - 1 - ($1)", {size, affine}) : affine;
}

node generator::own_index(const dimension& in, int depth, const std::string& slot) {
  static constexpr const char* permutations[] = {"$0",
                                                 "($1 - 1 - $0)",
                                                 "($1 - 1 - $0)",
                                                 "(($0 + 5) % $1)",
                                                 "(($0 ^ 1) < $1 ? $0 ^ 1 : $0)",
                                                 "(i64($0) * 1000003 % $1)", // a prime above every extent
                                                 "order_$2[$0]"};
  const std::string type = roll_.one_of({"i32", "i64", "i64", "u32"});
  const node extent = cast(type, in.along.extent);
  node place(permutations[in.permutation], {cast(type, in.along.coordinate), extent, in.along.extent});

  if (in.scale != 1) {
    node within = roll_.below(std::max(in.scale, 1));
    if (!slot.empty())
      within = slot;
    else if (!counters_.empty() && roll_.percent(60))
      within = counters_.back().below == print(in.factor())
                   ? node(counters_.back().name)
                   : node("u32($0) % $1", {counters_.back().name, in.factor()});
    else if (depth > 0 && roll_.percent(25))
      within = node("$0 % $1", {value("u32", depth - 1), in.factor()});
    place = node(in.planar ? "$1 * $3 + $0" : "$0 * $2 + $1",
                 {place, cast(type, within), cast(type, in.factor()), extent});
  }
  return in.padding ? node("$0 + $1", {place, in.padding}) : place;
}

} // namespace fuzz
