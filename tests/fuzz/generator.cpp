// The outline of a kernel: its launch, its declarations and its sizes.
#include "generator.hpp"

#include <algorithm>

namespace fuzz {

kernel generate(std::uint64_t seed) { return generator(seed).run(); }

node dimension::size() const {
  node product = scale == 1 ? node(along.extent) : node("$0 * $1", {along.extent, factor()});
  return padding ? node("($0 + $1)", {product, padding}) : scale == 1 ? product : node("($0)", {product});
}

kernel generator::run() {
  // Each kernel draws on a few types and features, so that those meet each other often.
  const std::vector<std::string> types{"i8",  "u8",  "i16", "u16", "i32", "i32",
                                       "u32", "i64", "u64", "f32", "f32", "f64"};
  for (int k = roll_.between(1, 4); k > 0; --k) palette_.push_back(roll_.one_of(types));
  for (int k = roll_.between(2, 4); k > 0; --k)
    fields_.push_back(roll_.percent(70) ? number_type() : roll_.one_of(types));
  control_ = roll_.one_of({0, 40, 60, 60, 80});
  exits_ = roll_.percent(25);
  failures_ = roll_.percent(12) && !grouped();
  atomics_ = !failures_ && (grouped() || result_.seed % 7 == 0); // items above a failing one may have run
  statements_left_ = control_ ? roll_.between(3, 10) : roll_.between(1, 3);
  if (grouped()) statements_left_ += 3;
  result_.by_reference = roll_.percent(30);
  if (roll_.percent(20)) result_.options = ".timeout = std::chrono::hours(1), ";

  choose_launch();
  declare_scalars();
  for (int k = roll_.between(1, 3); k > 0; --k) inputs_.push_back(declare_input(element_type()));
  outputs_.push_back(declare_output(element_type(), roll_.one_of({1, 1, 1, 2, 3, 4, 0})));
  declare_variables();
  if (grouped()) declare_shared_memory();

  result_.body = block(0);
  std::vector<node>& statements = result_.body.children;
  while (statements_left_ > 0) statements.push_back(statement());
  if (roll_.percent(exits_ ? 35 : 3)) {
    const int at = roll_.below(statements.size() + 1);
    statements.insert(statements.begin() + at, {as(role::statement, opaque_call()), long_loop()});
  }
  for (const variable& result : variables_) statements.push_back(as(role::statement, store_result(result)));
  choose_sizes();
  if (!exits_ && !failures_ && roll_.percent(15)) result_.options += ".checked = false";
  return result_;
}

/// Whatever the launch, the kernel knows its coordinates and its flat number `i` out of `n`.
void generator::choose_launch() {
  const int rank = roll_.one_of({1, 1, 1, 2, 2, 2, 3});
  axes_ = {{"z", "d"}, {"y", "h"}, {"x", "w"}};
  axes_.erase(axes_.begin(), axes_.end() - rank);
  const std::string type = roll_.one_of({"i64", "i64", "i32"}), size_type = index_type();
  for (const std::string name : {"d", "h", "w", "n", "m", "r"})
    result_.host.push_back({name, node("const $0 $1 = t.$1;", {size_type, name})});
  const auto local = [&](const char* name, const char* formula) {
    result_.locals.push_back({name, node("const $0 $1 = $2;", {type, name, formula})});
  };

  if (rank > 1 && !grouped() && roll_.percent(25)) {
    result_.parameters = type + " i";
    result_.extents = "n";
    local("z", "i / (h * w)");
    local("y", rank == 2 ? "i / w" : "i / w % h");
    local("x", rank == 2 && roll_.percent(30) ? "i - y * w" : "i % w");
    return;
  }
  result_.launch_rank = rank;
  for (const axis& along : axes_) {
    const char* comma = result_.extents.empty() ? "" : ", ";
    result_.parameters += comma + type + " " + along.coordinate;
    result_.extents += comma + along.extent;
  }
  local("i", rank == 1 ? "x" : rank == 2 ? "y * w + x" : "(z * h + y) * w + x");
  if (grouped()) choose_groups();
}

void generator::declare_scalars() {
  std::string members;
  for (std::size_t k = 0; k < fields_.size(); ++k) members += fields_[k] + " m" + std::to_string(k) + "; ";
  result_.host.push_back({"record", "struct record { " + members + "};"});
  for (const axis& along : {axis{"z", "d"}, {"y", "h"}, {"x", "w"}, {"i", "n"}}) {
    result_.host.push_back(
        {"mask_" + along.extent, node("const i32 mask_$0 = std::bit_floor(u32($0)) - 1;", {along.extent})});
    result_.host.push_back(
        {"order_" + along.extent, node("const auto order_$0 = t.permutation($0);", {along.extent})});
  }

  for (int k = 0; k < 3; ++k) {
    const variable scalar{fresh("s"), k ? element_type() : number_type()};
    const bool constant = roll_.percent(10) && scalar.type != "record";
    result_.host.push_back({scalar.name, constant
                                             ? node("const ferry::constant<$0> $1($2);",
                                                    {scalar.type, scalar.name, literal(scalar.type)})
                                             : node(R"(const $0 $1 = t.scalar<$0>("$1", "$2");)",
                                                    {scalar.type, scalar.name, layout_of(scalar.type)})});
    scalars_.push_back({scalar.name + (constant ? ".value()" : ""), scalar.type});
    if (roll_.percent(20)) result_.captured_otherwise.push_back(scalar.name);
  }
}

/// The first variable is an integer.
void generator::declare_variables() {
  for (int k = 0, count = roll_.between(1, control_ ? 3 : 2); k < count; ++k) {
    const variable fresh_one{fresh("v"), k ? element_type() : integer_type()};
    result_.locals.push_back(
        {fresh_one.name, node("$0 $1 = $2;", {fresh_one.type, fresh_one.name, value(fresh_one.type, 1)})});
    variables_.push_back(fresh_one);
  }
  if (!roll_.percent(35)) return;

  const variable array{fresh("p"), element_type(), roll_.one_of({2, 3, 4, 5, 8, 19})};
  const char* form = roll_.one_of({"$0 $1[$2]", "std::array<$0, $2> $1"});
  const char* start = roll_.one_of({"{};", "{$3};", "; for (auto& e : $1) e = $3;"});
  result_.locals.push_back({array.name, node(std::string(form) + start,
                                             {array.type, array.name, array.length, value(array.type, 1)})});
  variables_.push_back(array);
}

node generator::store_result(const variable& result) {
  const buffer output =
      declare_output(result.type, result.length ? result.length : roll_.one_of({1, 1, 1, 2}));
  if (!result.length) return node("$0 = $1;", {own_element(output, 0), result.name});
  return node("for (int e = 0; e < $0; ++e) $1 = $2[e];",
              {result.length, own_element(output, 0, "e"), result.name});
}

buffer generator::declare_input(const std::string& type) {
  std::vector<axis> axes = axes_;
  if (roll_.percent(20))
    axes = {{"i", "n"}};
  else if (roll_.percent(15))
    axes = {roll_.one_of(axes_)};
  else if (roll_.percent(10))
    std::swap(axes.front(), axes.back());

  std::vector<dimension> dimensions;
  dimensions.reserve(axes.size());
  for (const axis& along : axes) dimensions.push_back({along, 1, roll_.one_of({0, 0, 0, 1, 2, 5})});
  dimensions.back().scale = roll_.one_of({1, 1, 1, 1, 2, 3, 4, 0});
  return declare_buffer(type, dimensions, false);
}

buffer generator::declare_output(const std::string& type, int scale) {
  std::vector<axis> axes = axes_;
  if (roll_.percent(25))
    axes = {{"i", "n"}};
  else if (roll_.percent(8))
    std::swap(axes.front(), axes.back());

  std::vector<dimension> dimensions;
  dimensions.reserve(axes.size());
  for (const axis& along : axes)
    dimensions.push_back({along, 1, roll_.one_of({0, 0, 0, 1, 3}),
                          roll_.percent(25) ? roll_.between(1, 6) : 0, roll_.percent(20)});
  dimensions.back().scale = scale;
  return declare_buffer(type, dimensions, true);
}

buffer generator::declare_buffer(const std::string& type, std::vector<dimension> dimensions, bool output) {
  const std::string name = fresh(output ? "out" : "in");
  buffer made{{name}, type, std::move(dimensions)};
  made.vector = roll_.percent(25);
  made.flat = made.vector || roll_.percent(20);

  std::string sizes;
  for (const dimension& each : made.dimensions)
    sizes += (sizes.empty() ? "" : made.flat ? " * " : ", ") + print(each.size());
  const char* pattern = made.vector ? R"(auto $0 = t.vector<$1>("$0", "$2", $3);)"
                                    : R"(auto $0 = t.array<$1>("$0", "$2", $4, $3);)";
  result_.host.push_back(
      {name, node(pattern, {name, type, layout_of(type), sizes, roll_.one_of({0, 0, 1, 3})})});

  const bool by_reference = (output && made.vector) || roll_.percent(result_.by_reference ? 80 : 20);
  if (by_reference != result_.by_reference) result_.captured_otherwise.push_back(name);
  if (!made.vector && roll_.percent(15)) {
    made.names.push_back(name + "_alias");
    result_.host.push_back({made.names.back(), node("auto $0_alias = $0;", {name})});
  }
  return made;
}

void generator::choose_sizes() {
  const int large = std::clamp(60000 / most_trips_, 600, 6000);
  const auto add = [&](int w) {
    const int rows = std::clamp(large / w, 1, 11);
    const int d = axes_.size() > 2 ? roll_.between(1, std::min(rows, 4)) : 1;
    const int h = axes_.size() > 1 ? roll_.between(1, std::max(rows / d, 3)) : 1;
    result_.sizes.push_back({d, h, w});
  };
  add(roll_.one_of({1, 1, 2, 3}));
  for (int k = 0; k < 2; ++k) {
    const int lanes = 4 << roll_.below(6);
    add(lanes + roll_.between(-1, 1));
  }
  add(roll_.one_of({5, 11, 13, 23, 37, 53, 97}));
  add(roll_.one_of({131, 256, 257, 331, 509}));
  if (axes_.size() == 1) {
    add(large + roll_.below(64));
  } else {
    const int w = roll_.between(20, 150), d = axes_.size() > 2 ? 3 : 1;
    result_.sizes.push_back({d, large / w / d + 1, w});
  }
  for (std::array<int, 3>& size : result_.sizes)
    for (int k = 0; k < 3; ++k)
      size[k] = (size[k] + whole_groups_[k] - 1) / whole_groups_[k] * whole_groups_[k];
  // The first launch steers the compiler's guesses.
  std::swap(result_.sizes.front(), result_.sizes[roll_.one_of({0, 1, 2, 3, 4, 4, 5, 5, 5})]);
}

std::string generator::integer_type() {
  const std::string type = number_type();
  return is_real(type) ? "i32" : type;
}

std::string generator::layout_of(const std::string& type) const {
  if (type != "record") return type;
  std::string layout;
  for (const std::string& field : fields_) layout += (layout.empty() ? "" : " ") + field;
  return layout;
}

} // namespace fuzz
