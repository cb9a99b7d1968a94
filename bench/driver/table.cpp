#include "driver/table.hpp"

#include "harness/statistics.hpp"

#include <cstdio>
#include <optional>

namespace bench {
namespace {

using text_row = std::vector<std::string>;

std::optional<double> fastest(const line& results, const std::vector<role>& roles) {
  std::optional<double> least;
  for (const cell& one : results.cells)
    if (!one.seconds.empty() && std::ranges::count(roles, one.part) != 0)
      least = std::min(least.value_or(INFINITY), median(one.seconds));
  return least;
}

/// At least three significant digits, and no exponent.
std::string number(double value) {
  char text[64];
  const int decimals = std::clamp(2 - static_cast<int>(std::floor(std::log10(std::abs(value) + 1e-9))), 0, 6);
  std::snprintf(text, sizeof text, "%.*f", decimals, value);
  return text;
}

std::size_t characters(const std::string& utf8) {
  return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xc0) != 0x80; });
}

/// Prints nothing if there is only a heading.
void print_markdown(std::vector<text_row> table) {
  if (table.size() == 1) return;
  std::puts("");
  std::vector<std::size_t> widths(table[0].size(), 3);
  for (const text_row& texts : table)
    for (std::size_t i = 0; i < texts.size(); ++i) widths[i] = std::max(widths[i], characters(texts[i]));
  text_row rule;
  for (std::size_t width : widths) rule.push_back(std::string(width - 1, '-') + (rule.empty() ? '-' : ':'));
  table.insert(table.begin() + 1, rule);
  for (const text_row& texts : table) {
    for (std::size_t i = 0; i < texts.size(); ++i) {
      const std::string padding(widths[i] - characters(texts[i]), ' ');
      std::printf("| %s ", (i == 0 ? texts[i] + padding : padding + texts[i]).c_str());
    }
    std::puts("|");
  }
}

std::optional<double> value_of(const ratio& column, const line& results) {
  const auto above = fastest(results, column.above), below = fastest(results, {column.below});
  if (!above || !below) return std::nullopt;
  return column.is_difference ? (*above - *below) * results.subject->section->units_per_second
                              : *above / *below;
}

void print_times(const contest& plan, const std::vector<line>& lines, scale size) {
  const group& section = *lines[0].subject->section;
  text_row heading{plan.title + " (" + std::string(section.unit) + ")"};
  for (const contestant& who : plan.contestants) heading.push_back(who.title);
  for (const ratio& column : plan.ratios) heading.push_back(column.title);

  std::vector<text_row> table{heading};
  for (const line& results : lines) {
    const row& subject = *results.subject;
    const std::string_view usual = size.large ? subject.large_size : subject.size;
    text_row texts{std::string(subject.name) + ", " + std::string(size.small ? "small" : usual)};
    for (const cell& one : results.cells)
      texts.push_back(one.failed            ? "FAILED"
                      : one.seconds.empty() ? "missing"
                                            : number(median(one.seconds) * section.units_per_second));
    for (const ratio& column : plan.ratios) {
      const std::optional<double> value = value_of(column, results);
      texts.push_back(value ? number(*value) + (column.is_difference ? "" : "×") : "");
    }
    table.push_back(texts);
  }
  print_markdown(table);
}

/// The values of a column in all rows, or in the one named.
std::vector<double> values_of(const ratio& column, const std::vector<line>& lines,
                              std::string_view only_row = {}) {
  std::vector<double> values;
  for (const line& results : lines)
    if (const auto value = value_of(column, results);
        value && (only_row.empty() || only_row == results.subject->name))
      values.push_back(*value);
  return values;
}

void print_summary(const contest& plan, const std::vector<line>& lines) {
  std::vector<text_row> table{{"Ratio", "Geometric mean", "Median", "Minimum", "Rows"}};
  for (const ratio& column : plan.ratios)
    if (const auto values = values_of(column, lines); !values.empty() && !column.is_difference)
      table.push_back({column.title, number(geometric_mean(values)) + "×", number(median(values)) + "×",
                       number(std::ranges::min(values)) + "×", std::to_string(values.size())});
  print_markdown(table);
}

/// A target is met only if every row that it covers was measured.
void print_targets(const contest& plan, const std::vector<line>& lines) {
  std::vector<text_row> table{{"Target", "Wanted", "Measured", "Verdict"}};
  for (const ratio& column : plan.ratios) {
    const auto [each, mean, only_row, at_most, rows_without_peer] = column.goal;
    const std::vector<double> values = values_of(column, lines, only_row);
    const bool complete = values.size() == (only_row.empty() ? plan.rows.size() - rows_without_peer : 1);
    const std::string unit = column.is_difference ? " " + std::string(plan.rows[0]->section->unit) : "×";
    const auto add = [&](std::string_view what, double wanted, auto summary) {
      if (wanted == 0) return;
      const double got = values.empty() ? NAN : summary(values);
      const bool missed = at_most ? got > wanted : got < wanted;
      table.push_back({column.title + ", " + std::string(what),
                       (at_most ? "≤ " : "≥ ") + number(wanted) + unit,
                       values.empty() ? "" : number(got) + unit,
                       !complete ? "incomplete"
                       : missed  ? "missed"
                                 : "met"});
    };
    add("geometric mean", mean, geometric_mean);
    const std::string_view all_rows = plan.rows.size() > 1 ? "worst row" : plan.rows[0]->name;
    add(only_row.empty() ? all_rows : only_row, each, [&](const std::vector<double>& all) {
      return at_most ? std::ranges::max(all) : std::ranges::min(all);
    });
  }
  print_markdown(table);
}

} // namespace

void print_tables(const contest& plan, const std::vector<line>& lines, scale size) {
  if (lines.empty()) return;
  print_times(plan, lines, size);
  if (plan.rows.size() > 1) print_summary(plan, lines);
  if (!size.small) print_targets(plan, lines);
}

} // namespace bench
