// Groups and atomics. An item writes its own place on the `board` and updates the `bins` anywhere, and reads
// them only between two barriers that have no write between them. So there is no race.
#include "generator.hpp"

#include <utility>

namespace fuzz {

void generator::choose_groups() {
  const bool ragged = roll_.percent(50);
  std::string size;
  for (std::size_t k = 0; k < axes_.size(); ++k) {
    const bool is_row = k + 1 == axes_.size();
    const int items = !is_row  ? roll_.one_of({1, 2, 2, 3})
                      : k == 0 ? roll_.one_of({2, 7, 32, 48, 64, 100, 256})
                               : roll_.one_of({1, 2, 4, 5, 8, 8, 16, 16, 16, 32});
    const bool varies = ragged && is_row && items < 64 && roll_.percent(30);
    size += (k ? ", " : "") + std::to_string(items) + (varies ? " + r" : "");
    if (!ragged) whole_groups_[3 - axes_.size() + k] = items;
    result_.prologue +=
        print(node("const $0 $1 = it.global[$2];\n", {index_type(), axes_[k].coordinate, int(k)}));
    if (ragged)
      result_.prologue += print(node("if ($0 >= $1) return;\n", {axes_[k].coordinate, axes_[k].extent}));
  }
  result_.parameters = "auto it";
  result_.group_size = size;
}

void generator::declare_shared_memory() {
  board_type_ = number_type();
  result_.locals.push_back({"me", node("const $0 me = it.local_index();", {index_type()})});
  result_.locals.push_back({"items", node("const $0 items = it.group_size.count();", {index_type()})});
  result_.locals.push_back(
      {"own", node("const auto own = $0;", {roll_.one_of({"me", "me", "items - 1 - me", "(me + r) % items",
                                                          "2 * me - (me & ((1 << r) - 1))"})})});
  result_.locals.push_back(
      {"board",
       node(roll_.percent(60)
                ? "const auto board = shared<$0>(it, 2 * items);"
                : "const auto board = shared<$0>(it, 2 * items, [](i64 e) { return $0(e * 3 + 1); });",
            {board_type_})});
  result_.locals.push_back({"bins", node("const auto bins = shared<$0>(it, $1);",
                                         {roll_.one_of({"u32", "u64"}), roll_.one_of<node>({1, 8, "m"})})});
}

/// Each array gets one operation whose order does not matter. The sums of floats are of small whole numbers.
node generator::atomic_update() {
  if (grouped() && roll_.percent(50))
    return {"ferry::atomic_add(bins[$0 % bins.size()], $1);", {value("u32", 1), value("u32", 1)}};
  const std::string name = fresh("total"), type = roll_.one_of({"i32", "u32", "i64", "u64", "f32", "f64"});
  const int length = roll_.one_of({1, 3, 64});
  result_.host.push_back(
      {name, node(is_real(type) ? R"(auto $0 = t.vector<$1>("$0", "$1", $2); std::ranges::fill($0, 0);)"
                                : R"(auto $0 = t.array<$1>("$0", "$1", 0, $2);)",
                  {name, type, length})});
  if (is_real(type) && !result_.by_reference) result_.captured_otherwise.push_back(name);
  const node target("$0[$1 % $2]",
                    {name, roll_.percent(30) ? uniform_value("u32", 0) : value("u32", 1), length});
  if (is_real(type))
    return {roll_.one_of({"ferry::atomic_add($0, $1 % 4);", "std::atomic_ref($0) += $1 % 4;",
                          "ferry::atomic_max($0, $1 | 1);"}),
            {target, value("u32", 1)}};
  return {roll_.one_of(
              {"ferry::atomic_add($0, $1);", "ferry::atomic_min($0, $1);", "ferry::atomic_max($0, $1);",
               "std::atomic_ref($0) ^= $1;", "std::atomic_ref($0).fetch_sub($1, std::memory_order_relaxed);",
               ("{ std::atomic_ref a($0); const auto factor = u64($1) | 1; for (auto old = a.load(); "
                "!a.compare_exchange_weak(old, u64(old) * factor);) {} }")}),
          {target, value(type, 1)}};
}

/// Each item has a place of its own.
node generator::post() { return {"board[own] = $0;", {value(board_type_, 2)}}; }

/// A statement that all live items must reach.
node generator::meeting() {
  if (statements_left_ > 0 && nesting_ < 3 && trips_ < 16 && roll_.percent(40))
    return roll_.percent(60) ? meeting_loop() : meeting_branch();
  if (!counters_.empty() && roll_.percent(15))
    return {"if ($0) $1", {group_condition(), roll_.one_of({"break;", "continue;"})}};
  const std::string result = integer_variable().name;
  if (roll_.percent(40)) return {"$0 ^= $1;", {result, collective()}};
  if (roll_.percent(25))
    return {"it.barrier(); $0 ^= bins[$1 % bins.size()]; it.barrier();", {result, value("u32", 0)}};
  const node place(roll_.one_of({"(me + 1) % items", "items - 1 - me", "me / 2", "(me ^ m) % items",
                                 "std::min<i64>(me + m, items - 1)", "0", "$0 % items"}),
                   {value("u32", 1)});
  return {"$0 it.barrier(); $1 = u64($1) * 3 + $2; it.barrier();",
          {as(role::statement, post()), result, convert("u32", typed(board_type_, {"board[$0]", {place}}))}};
}

node generator::collective() {
  const char* op = roll_.one_of({"std::plus<>()", "std::bit_xor<>()", "compose()"});
  return {roll_.one_of({"it.reduce($0, $1)", "it.scan($0, $1)", "it.exclusive_scan($0, 0x30005U, $1)",
                        "it.broadcast($0, m % items)", "it.broadcast($0, $3 % items)", "it.any($2)",
                        "it.all($2)", "it.lanes().ballot($2) % 251", "shuffle_live(it.lanes(), $0, $3)"}),
          {value("u32", 1), op, condition(0), value("u32", 0)}};
}

/// The same for all live items of a group. For some of these, only a run shows it.
node generator::group_condition() {
  if (roll_.percent(50))
    return {
        roll_.one_of({"it.any($0)", "it.all($0)", "(it.group[0] % 2 == 0)", "((me + m) / 2048 == r % 2)"}),
        {condition(0)}};
  const bool before = std::exchange(uniform_, true);
  node made = condition(1);
  uniform_ = before;
  return made;
}

node generator::meeting_branch() {
  if (roll_.percent(50)) return {"if ($0) $1", {group_condition(), block(roll_.between(1, 3), true)}};
  return {"if ($0) $1 else $2",
          {group_condition(), block(roll_.between(1, 2), true), block(roll_.between(1, 2), true)}};
}

node generator::meeting_loop() {
  const std::string name = fresh("k");
  const char* header =
      roll_.one_of({"for ($2 $0 = 0; $0 < 3; ++$0) $1", "for ($2 $0 = 0; $0 < m; $0 += 2) $1",
                    "for ($2 $0 = items / 2; $0 > 0; $0 /= 4) $1", "for ($2 $0 = 0; $0 < 4 && $3; ++$0) $1",
                    "{ $2 $0 = 0; do $1 while (++$0 < r); }"});
  return loop_around({header, {name, "", index_type(), group_condition()}},
                     {.name = name, .uniform = true, .meets = true}, 4);
}

} // namespace fuzz
