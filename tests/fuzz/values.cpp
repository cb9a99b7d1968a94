// Expressions. None has a side effect, and each is defined for all values of its operands.
#include "generator.hpp"

#include <utility>

namespace fuzz {
namespace {

int bits_of(const std::string& type) { return std::stoi(type.substr(1)); }

} // namespace

node generator::convert(const std::string& type, node number) {
  if (number.type == type) return number;
  const bool may_overflow = is_real(number.type) && !is_real(type);
  return typed(type, {may_overflow ? "to_integer<" + type + ">($0)" : type + "($0)", {std::move(number)}});
}

node generator::value(const std::string& type, int depth) {
  if (type == "record") return record_value(depth);
  if (depth <= 0 || roll_.percent(25)) return leaf(type, depth);
  const int below = depth - 1;
  switch (roll_.below(12)) {
  case 0: return typed(type, {"($0 ? $1 : $2)", {condition(below), value(type, below), value(type, below)}});
  case 1:
  case 2: return convert(type, value(number_type(), depth));
  case 3:
    return typed(type, {"std::$0<$1>($2, $3)",
                        {roll_.one_of({"min", "max"}), type, value(type, below), value(type, below)}});
  case 4:
    if (roll_.percent(30)) return typed(type, {type + "($0)", {condition(below)}});
    return typed(type, {"std::clamp<$0>($1, $2, $3)",
                        {type, value(type, below), type[0] == 'u' ? roll_.below(9) : -roll_.below(100),
                         roll_.one_of({9, 100, 127})}});
  default: return typed(type, is_real(type) ? real_operation(type, below) : integer_operation(type, below));
  }
}

node generator::uniform_value(const std::string& type, int depth) {
  const bool before = std::exchange(uniform_, true);
  node result = value(type, depth);
  uniform_ = before;
  return result;
}

node generator::leaf(const std::string& type, int depth) {
  const int choice = roll_.below(100);
  if (choice < 12 && !counters_.empty())
    if (const counter count = roll_.one_of(counters_); count.uniform || !uniform_)
      return typed(type, {"$0($1)", {type, count.name}});
  if (choice < 20) return literal(type);
  if (choice < 28 || uniform_) {
    const variable scalar = roll_.one_of(scalars_);
    return convert(type, number_in(scalar.type, scalar.name));
  }
  if (choice < 38)
    return typed(type, {"$0($1)", {type, roll_.percent(30) ? "i" : roll_.one_of(axes_).coordinate}});
  if (choice < 66 && !variables_.empty()) {
    const variable holder = roll_.one_of(variables_);
    return convert(type, number_in(holder.type, private_element(holder, depth)));
  }
  if (choice > 95) {
    const buffer output = roll_.one_of(outputs_);
    return convert(type, number_in(output.type, own_element(output, depth)));
  }
  const buffer input = roll_.one_of(inputs_);
  return convert(type, number_in(input.type, load(input, depth)));
}

/// The object itself, or a field if it is a record.
node generator::number_in(const std::string& type, node object) {
  if (type != "record") return typed(type, std::move(object));
  const int field = roll_.below(fields_.size());
  return typed(fields_[field], {"$0.m$1", {std::move(object), field}});
}

node generator::literal(const std::string& type) {
  if (roll_.percent(70)) return typed(type, print(node("$0($1)", {type, roll_.between(-3, 12)})));
  const char* number =
      is_real(type) ? roll_.one_of({"0.5", "-0.0", "0.1", "-2.75", "1e10", "1e-20", "16777217"})
                    : roll_.one_of({"127", "128", "255", "256", "32767", "65535", "16777217", "0x7fffffff",
                                    "0x80000000", "0x9e3779b97f4a7c15", "0x8000000000000000"});
  return typed(type, type + "(" + number + ")");
}

node generator::integer_operation(const std::string& type, int depth) {
  const int bits = bits_of(type);
  const std::string wrapping = bits == 64 ? "u64" : "u32";
  const auto binary = [&](const std::string& pattern) {
    return node(type + "(" + pattern + ")", {value(type, depth), value(type, depth)});
  };
  const auto with_constant = [&](const std::string& pattern, const node& constant) {
    return node(type + "(" + pattern + ")", {value(type, depth), constant});
  };
  switch (roll_.below(14)) {
  case 0:
  case 1: return binary(std::string("$0 ") + roll_.one_of({"&", "|", "^", "^"}) + " $1");
  case 2:
    return binary(std::string("$0 ") + roll_.one_of({"<<", ">>"}) + " ($1 & " + std::to_string(bits - 1) +
                  ")");
  case 3: {
    const int distance = roll_.between(1, bits - 1);
    return with_constant(roll_.one_of({"$0 << $1", "$0 >> $1", "$0 >> $1"}), distance);
  }
  case 4: return binary(roll_.one_of({"quotient($0, $1)", "modulo($0, $1)"}));
  case 5: {
    const node divisor = roll_.one_of<node>({2, 3, 7, 8, 10, 255, 1000, -5, "m"});
    return with_constant(roll_.one_of({"$0 / $1", "$0 % $1"}), divisor);
  }
  case 6: // signed arithmetic that cannot overflow
    return binary(
        roll_.one_of({"i16($0) * i16($1)", "u8($0) * u8($1) + 128", "(u8($0) + u8($1) + 1) / 2",
                      "i64(i32($0)) * i32($1)", "std::abs(i16($0) - i16($1))", "u64(u32($0)) * u32($1) >> 32",
                      "i32($0) / (u8($1) + 1)", "std::min(u8($0) + u8($1), 255)", "i16($0) % (u8($1) + 1)"}));
  case 7:
    return node(type + "(" +
                    roll_.one_of({"~$0", "magnitude($0)", "std::popcount($1($0))", "std::countl_zero($1($0))",
                                  "std::countr_zero($1($0))", "std::rotl($1($0), 5)", "-$1($0)"}) +
                    ")",
                {value(type, depth), "u" + std::to_string(bits)});
  default: {
    const std::string sign = roll_.one_of({" + ", " + ", " - ", " * "});
    const bool is_defined = bits < 32 ? sign != " * " || type != "u16" : type[0] == 'u';
    return binary(is_defined ? "$0" + sign + "$1" : wrapping + "($0)" + sign + wrapping + "($1)");
  }
  }
}

/// Only exactly rounded operations, and none that shows the sign or payload of a NaN.
node generator::real_operation(const std::string& type, int depth) {
  if (roll_.percent(25))
    return node(roll_.one_of({"(-$0)", "std::abs($0)", "std::sqrt(std::abs($0))", "std::floor($0)",
                              "std::ceil($0)", "std::trunc($0)", "std::round($0)"}),
                {value(type, depth)});
  return node("($0 $1 $2)",
              {value(type, depth), roll_.one_of({"+", "+", "-", "*", "*", "/"}), value(type, depth)});
}

node generator::record_value(int depth) {
  if (depth > 0 && roll_.percent(15))
    return typed("record",
                 {"($0 ? $1 : $2)", {condition(0), record_value(depth - 1), record_value(depth - 1)}});
  if (roll_.percent(75)) {
    for (const variable& holder : variables_)
      if (holder.type == "record" && roll_.percent(50))
        return typed("record", private_element(holder, depth));
    for (const buffer& input : inputs_)
      if (input.type == "record" && roll_.percent(80)) return typed("record", load(input, depth));
  }
  node made("record{");
  for (const std::string& field : fields_) {
    made.text += (made.children.empty() ? "$" : ", $") + std::to_string(made.children.size());
    made.children.push_back(value(field, 0));
  }
  made.text += "}";
  return typed("record", made);
}

node generator::condition(int depth) {
  const auto test = [](node tree) { return as(role::condition, std::move(tree)); };
  if (depth > 0 && roll_.percent(30))
    return test({roll_.one_of({"($0 && $1)", "($0 || $1)", "($0 && !$1)", "($0 != $1)"}),
                 {condition(depth - 1), condition(depth - 1)}});
  if (!uniform_ && roll_.percent(20)) return test(position_test());

  const bool before = std::exchange(uniform_, uniform_ || roll_.percent(20));
  const std::string type = number_type();
  node result =
      roll_.percent(35)
          ? node("(($0 & $1) $2 0)",
                 {value(integer_type(), depth), roll_.one_of({1, 2, 3, 4, 6}), roll_.one_of({"==", "!="})})
          : node("($0 $1 $2)",
                 {value(type, depth), roll_.one_of({"<", "<", "<=", ">", ">=", "==", "!="}), value(type, 0)});
  uniform_ = before;
  return test(result);
}

/// The tests that a split into interior and border tries to fold.
node generator::position_test() {
  const axis along = roll_.percent(15) ? axis{"i", "n"} : roll_.one_of(axes_);
  const std::string type = index_type();
  return node(
      roll_.one_of({"($0 > $2)", "($0 + $2 < $1)", "($0 == $2)", "($0 != $1 - 1)", "($0 < $1 / 2)",
                    "($0 >= $2 && $0 < $1 - $2)", "(u32($0 - $2) < u32($1 - 3))", "($0 % 3 == 1)",
                    "($0 * 2 + $2 >= $1)", "(i8($0 + $2) > 0)", "($0 <= $3 + $2)", "((($0 + $3) & 1) == 0)",
                    "($1 - $0 > $2 * 8)", "(u64($0 + $2) < u64($1))", "($0 / 4 > $2)"}),
      {coordinate(along, type), type + "(" + along.extent + ")", offset(type, 0), axes_.front().coordinate});
}

/// True for a few items, and never for all.
node generator::rare_condition() {
  const int period = roll_.one_of({3, 7, 13, 37, 101});
  node seldom("(i % $0 == $1)", {period, roll_.below(period)});
  if (!counters_.empty() && roll_.percent(50))
    seldom = node("((i + u8($0)) % $1 == 1)", {counters_.back().name, period});
  if (roll_.percent(40)) seldom = node("($0 && $1)", {condition(0), seldom});
  return as(role::condition, seldom);
}

} // namespace fuzz
