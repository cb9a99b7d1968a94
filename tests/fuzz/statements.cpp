// Statements. Every loop ends, whatever its body does.
#include "generator.hpp"

#include <algorithm>
#include <utility>

namespace fuzz {

node generator::block(int count, bool converged) {
  node made = as(role::block, "");
  const bool before = std::exchange(converged_, converged);
  ++nesting_;
  for (int k = 0; k < count && (k == 0 || statements_left_ > 0); ++k) made.children.push_back(statement());
  --nesting_;
  converged_ = before;
  return made;
}

node generator::statement() {
  --statements_left_;
  const auto choose = [&] {
    if (grouped() && converged_ && roll_.percent(50)) return meeting();
    if (grouped() && roll_.percent(12)) return post();
    if (atomics_ && roll_.percent(grouped() ? 15 : 30)) return atomic_update();

    if (exits_ && roll_.percent(22)) return roll_.percent(60) || nesting_ > 2 ? opaque_call() : try_block();
    if (failures_ && roll_.percent(20))
      return failure(
          as(role::condition, {"(i % $0 == $1)", {roll_.one_of({211, 499, 2003}), roll_.below(211)}}));
    if (control_ && roll_.percent(counters_.empty() ? 4 : 25)) return jump();
    if (statements_left_ > 0 && nesting_ < 4 && roll_.percent(control_)) {
      if (trips_ < 40 && roll_.percent(55)) return loop();
      return roll_.percent(75) ? branch() : selection();
    }
    return roll_.percent(25) ? store() : assignment();
  };
  return as(role::statement, choose());
}

node generator::assignment() {
  const variable holder = roll_.one_of(variables_);
  if (holder.length && roll_.percent(20)) {
    if (roll_.percent(50))
      return {"std::swap($0, $1);", {private_element(holder, 1), private_element(holder, 1)}};
    return {roll_.one_of({"for (int e = 1; e < $1; ++e) $0[e - 1] = $0[e];",
                          "for (auto *e = &$0[0], *end = e + $2 % $1; e != end; ++e) e[1] = e[0];"}),
            {holder.name, holder.length, value("u32", 0)}};
  }
  node target = private_element(holder, 1);
  if (const variable other = roll_.one_of(variables_); other.type == holder.type && roll_.percent(10))
    target = node("($0 ? $1 : $2)", {condition(0), target, private_element(other, 1)});
  if (holder.type == "record" && roll_.percent(50)) return {"$0 = $1;", {target, record_value(1)}};

  // Most assignments keep a trace of the old value, so that an earlier fault shows.
  target = number_in(holder.type, target);
  target.is = role::fixed;
  const char* pattern =
      is_real(target.type)
          ? roll_.one_of({"$0 = $1;", "$0 += $1;", "$0 = $0 / 2 - $1;"})
          : roll_.one_of({"$0 = $1;", "$0 ^= $1;", "$0 = $2($0) + $2($1);", "$0 = $2($0) * 3 + $2($1);"});
  return {pattern, {target, value(target.type, 2), target.type.ends_with("64") ? "u64" : "u32"}};
}

node generator::store() {
  const buffer output = roll_.one_of(outputs_);
  node target = own_element(output, 1);
  if (output.type == "record" && roll_.percent(60)) return {"$0 = $1;", {target, record_value(1)}};
  target = number_in(output.type, target);
  target.is = role::fixed;
  const char* update = is_real(target.type) ? "+=" : "^=";
  return {"$0 $1 $2;", {target, roll_.percent(70) ? "=" : update, value(target.type, 2)}};
}

node generator::branch() {
  if (roll_.percent(50)) return {"if ($0) $1", {condition(1), block(roll_.between(1, 3))}};
  return {"if ($0) $1 else $2", {condition(1), block(roll_.between(1, 2)), block(roll_.between(1, 2))}};
}

node generator::selection() {
  node made("switch ($0 % 6) {\n", {roll_.percent(25) ? uniform_value("u32", 1) : value("u32", 1)});
  for (int label = roll_.below(2), left = roll_.between(2, 4); left > 0;
       --left, label += roll_.between(1, 2)) {
    made.text += left == 1 && roll_.percent(60) ? "default" : "case " + std::to_string(label);
    made.text += ": $" + std::to_string(made.children.size()) + (roll_.percent(65) ? " break;\n" : "\n");
    made.children.push_back(block(1));
  }
  made.text += "}";
  return made;
}

/// In a header, `$0` is the counter and `$1` the body.
node generator::loop() {
  const std::string name = fresh("k"), type = index_type();
  const auto header = [&](const char* pattern, std::vector<node> more) {
    more.insert(more.begin(), {name, ""});
    return node(pattern, std::move(more));
  };
  const axis along = roll_.one_of(axes_);
  switch (roll_.below(11)) {
  case 0: {
    const int trips = roll_.between(2, 4);
    return loop_around(header("for ($2 $0 = 0; $0 < $3; ++$0) $1", {type, trips}),
                       {name, true, std::to_string(trips)}, trips);
  }
  case 1:
  case 2:
    return loop_around(
        header(roll_.one_of({"for ($2 $0 = 0; $0 < m; ++$0) $1", "for ($2 $0 = 0; $0 < m; $0 += 2) $1",
                             "for ($2 $0 = m - 1; $0 >= 0; --$0) $1", "for (u32 $0 = m; $0-- > 0;) $1"}),
               {type}),
        {name, true, "m"}, 5);
  case 3: return loop_around(header("for ($2 $0 = -r; $0 <= r; ++$0) $1", {type}), {name, true}, 4);
  case 4:
    return loop_around(header("for ($2 $0 = $3 - r; $0 <= $3 + r; ++$0) $1", {type, along.coordinate}),
                       {name, false, "", true}, 4);
  case 5:
    return loop_around(
        header(
            roll_.one_of(
                {"for ($2 $0 = std::max<$2>($3 - r, 0); $0 <= std::min<$2>($3 + r, $4 - 1); ++$0) $1",
                 "for ($2 $0 = $3; $0 < $4 && $0 < $3 + m; ++$0) $1", "for ($2 $0 = $3; $0 > 0; $0 /= 4) $1",
                 "for ($2 $0 = $3 % 3; $0 < $4; $0 += $4 / 4 + 1) $1"}),
            {type, along.coordinate, along.extent}),
        {name, false, along.extent}, 4);
  case 6:
    return loop_around(header("for ($2 $0 = 0; $0 < 7 && $3; ++$0) $1", {type, condition(1)}), {name, true},
                       4);
  case 7:
    return loop_around(header("{ $2 $0 = 0; do $1 while (++$0 < m && $3); }", {type, condition(0)}),
                       {name, true, "m"}, 3);
  case 8:
    return loop_around(header(roll_.one_of({"for (u8 $0 = $2; $0 != 0; $0 &= $0 - 1) $1",
                                            "for (u16 $0 = $2; $0 > 2; $0 /= 5) $1",
                                            "for (u8 $0 = $2 | 250; $0 != 2; ++$0) $1"}),
                              {value("u32", 1)}),
                       {name}, 5);
  default:
    return loop_around(header("for ($2 $0 = 0, last = $3 % 7; $0 < last; ++$0) $1",
                              {roll_.one_of({"i32", "i64", "u32", "u8", "i16"}), value("u32", 1)}),
                       {name, true}, 4);
  }
}

node generator::loop_around(node header, counter count, int trips) {
  header.binds = {count.name, "break", "continue"};
  const bool meets = count.meets, labelled = !meets && roll_.percent(35);
  if (labelled) {
    labels_.push_back(fresh("done"));
    header.binds.push_back(labels_.back());
    header.text += "\n" + labels_.back() + ":;";
  }
  counters_.push_back(std::move(count));
  const int outer_trips = std::exchange(trips_, trips_ * trips);
  most_trips_ = std::max(most_trips_, trips_);
  header.children[1] = block(roll_.between(1, 4), meets);
  trips_ = outer_trips;
  counters_.pop_back();
  if (labelled) labels_.pop_back();
  return header;
}

/// A few items loop for long enough to reach a safepoint.
node generator::long_loop() {
  const std::string name = fresh("k");
  const int usual_trips = most_trips_;
  statements_left_ = 2;
  node made = loop_around({"for (i64 $0 = 0, last = i % 4001 == $2 ? 30000 + i : i % 4; $0 < last; ++$0) $1",
                           {name, "", roll_.below(20)}},
                          {name, true}, 1000);
  most_trips_ = usual_trips;
  // A recurrence that the optimizer cannot solve keeps the loop.
  std::vector<node>& body = made.children[1].children;
  body.insert(body.begin(),
              as(role::statement, {"$0 = u32($0) * 5 + ($1 >> 2 ^ $1);", {integer_variable().name, name}}));
  return as(role::statement, made);
}

node generator::jump() {
  std::string where = "return;";
  if (!counters_.empty() && !counters_.back().meets && roll_.percent(85))
    where = roll_.one_of({"break;", "continue;"});
  if (!labels_.empty() && roll_.percent(60)) where = "goto " + roll_.one_of(labels_) + ";";
  node before = block(0);
  if (roll_.percent(50))
    before.children.push_back(as(role::statement, where == "return;" ? store() : assignment()));
  before.children.push_back(as(role::statement, where));
  return {"if ($0) $1", {where == "return;" && roll_.percent(60) ? rare_condition() : condition(1), before}};
}

node generator::opaque_call() {
  const variable holder = roll_.one_of(variables_);
  if (holder.type != "record" && !is_real(holder.type) && roll_.percent(35))
    return {"if ($0) fuzz_scramble(&$1, sizeof $1);", {rare_condition(), holder.name}};
  return {"if ($0) $1 ^= fuzz_opaque($2);", {rare_condition(), integer_variable().name, value("u32", 1)}};
}

node generator::failure(node when) {
  const buffer input = roll_.one_of(inputs_);
  if (input.vector || roll_.percent(40))
    return {"if ($0) throw thrown{i, $1};", {std::move(when), value("u32", 1)}};
  return {
      "$0 ^= $1;",
      {integer_variable().name, convert("u32", number_in(input.type, stray_load(input, std::move(when))))}};
}

node generator::try_block() {
  node attempt = block(roll_.below(3));
  const int at = roll_.below(attempt.children.size() + 1);
  attempt.children.insert(attempt.children.begin() + at, as(role::statement, failure(rare_condition())));
  // The opaque call tells the harness that an item has gone on after an exit.
  if (roll_.percent(30)) return {"try $0 catch (...) { fuzz_opaque(1); $1 }", {attempt, block(1)}};
  return {"try $0 catch (const ferry::bounds_error&) { fuzz_opaque(2); $1 } "
          "catch (const thrown& caught) { fuzz_opaque(3); $2 ^= caught.value; }",
          {attempt, block(1), integer_variable().name}};
}

} // namespace fuzz
