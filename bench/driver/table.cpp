#include "driver/table.hpp"

#include "harness/statistics.hpp"

#include <cstdio>
#include <optional>

namespace bench {
namespace {

using text_row = std::vector<std::string>;

/// The least time among the `above` roles, over that of `below`.
struct ratio {
  std::string title;
  std::vector<role> above;
  role below;
  std::vector<double> values{};
};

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
  const int decimals = std::clamp(2 - static_cast<int>(std::floor(std::log10(value + 1e-9))), 0, 6);
  std::snprintf(text, sizeof text, "%.*f", decimals, value);
  return text;
}

std::size_t characters(const std::string& utf8) {
  return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xc0) != 0x80; });
}

void print_markdown(std::vector<text_row> table) {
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

void print_summary(const std::vector<ratio>& ratios) {
  std::vector<text_row> table{{"Ratio", "Geometric mean", "Median", "Minimum", "Rows"}};
  for (const ratio& column : ratios)
    if (const auto& values = column.values; !values.empty())
      table.push_back({column.title, number(geometric_mean(values)) + "×", number(median(values)) + "×",
                       number(std::ranges::min(values)) + "×", std::to_string(values.size())});
  std::puts("");
  print_markdown(table);
}

void print_group(const group& section, const std::vector<line>& lines, bool small) {
  std::vector<ratio> ratios{{"vs OpenMP", {role::openmp}, role::ferry},
                            {"vs fastest peer", {role::openmp, role::other_peer}, role::ferry}};
  text_row heading{std::string(section.name) + " (" + std::string(section.unit) + ")"};
  for (const cell& one : lines[0].cells) {
    heading.push_back(one.contestant);
    if (one.part == role::unchecked) ratios.push_back({"cost of checks", {role::ferry}, role::unchecked});
  }
  for (const ratio& column : ratios) heading.push_back(column.title);

  std::vector<text_row> table{heading};
  for (const line& results : lines) {
    const row& subject = *results.subject;
    if (subject.section != &section) continue;
    text_row texts{std::string(subject.name) + ", " + std::string(small ? "small" : subject.size)};
    for (const cell& one : results.cells)
      texts.push_back(one.failed            ? "FAILED"
                      : one.seconds.empty() ? "missing"
                                            : number(median(one.seconds) * section.units_per_second));
    for (ratio& column : ratios) {
      const auto above = fastest(results, column.above), below = fastest(results, {column.below});
      if (above && below) column.values.push_back(*above / *below);
      texts.push_back(above && below ? number(column.values.back()) + "×" : "");
    }
    table.push_back(texts);
  }
  std::puts("");
  print_markdown(table);
  print_summary(ratios);
}

} // namespace

void print_tables(const std::vector<line>& lines, bool small) {
  std::vector<const group*> printed;
  for (const line& results : lines) {
    const group* section = results.subject->section;
    if (std::ranges::count(printed, section) != 0) continue;
    printed.push_back(section);
    print_group(*section, lines, small);
  }
}

} // namespace bench
