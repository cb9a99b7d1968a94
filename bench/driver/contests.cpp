#include "driver/contests.hpp"

#include "driver/process.hpp"

#include <algorithm>

namespace bench {
namespace {

const contestant ferry{"Ferry", role::ferry, "ferry"};

std::vector<const row*> rows_of(const group& section) {
  std::vector<const row*> found;
  for (const row& subject : rows)
    if (subject.section == &section) found.push_back(&subject);
  return found;
}

std::vector<const row*> row_named(std::string_view name) {
  return {std::ranges::find(rows, name, &row::name)};
}

/// The OpenCL peer on the driver that `./dev bench` installs in a folder of the build.
contestant on_driver(const std::string& title, role part, const std::string& folder) {
  const std::string prefix = beside_this_program("../" + folder), vendors = prefix + "/etc/OpenCL/vendors/";
  contestant peer{title, part, "opencl", {}, {"OCL_ICD_VENDORS=" + vendors}, vendors};
  if (part == role::intel) peer.environment.push_back("LD_PRELOAD=" + prefix + "/lib/libstdc++.so.6");
  return peer;
}

contestant intel() { return on_driver("Intel OpenCL", role::intel, "intel-opencl"); }
contestant pocl() { return on_driver("PoCL 7", role::pocl, "pocl"); }

contestant whole_command(const std::string& title, role part, const std::string& program,
                         std::vector<std::string> arguments = {}) {
  const std::string path = beside_this_program(program);
  arguments.insert(arguments.begin(), {"--", path});
  return {title, part, "meter", arguments, {}, path};
}

contestant compiler(const std::string& title, role part, const std::string& program,
                    const std::string& source, std::vector<std::string> flags = {}) {
  flags.insert(flags.end(), {"-std=c++20", "-O2", "-c", BENCH_SOURCES "/start/" + source, "-o", "/dev/null"});
  return whole_command(title, part, program, flags);
}

void add_cost_of_checks(contest& plan, target goal = {}) {
  plan.contestants.insert(plan.contestants.begin() + 1,
                          {"Ferry unchecked", role::unchecked, ferry.program, {"--unchecked"}});
  plan.ratios.push_back({"cost of checks", {role::ferry}, role::unchecked, goal});
}

void add_cost_of_safepoints(contest& plan, target goal) {
  plan.contestants.insert(plan.contestants.begin() + 1,
                          {"Ferry with timeout", role::with_timeout, ferry.program, {"--timeout"}});
  plan.ratios.push_back({"cost of safepoints", {role::with_timeout}, role::ferry, goal});
}

std::vector<contest> kernel_contests(bool unchecked) {
  const contestant gcc{"OpenMP g++", role::openmp, "openmp_gcc"},
      clang{"OpenMP clang", role::openmp, "openmp_clang"};
  const std::vector<contestant> all{ferry, gcc, clang, {"ISPC", role::other_peer, "ispc"}, intel(), pocl()};
  const auto vs_openmp = [](target goal) { return ratio{"vs OpenMP", {role::openmp}, role::ferry, goal}; };
  const auto vs_fastest = [](target goal) {
    return ratio{
        "vs fastest peer", {role::openmp, role::other_peer, role::intel, role::pocl}, role::ferry, goal};
  };
  std::vector<const row*> workloads = rows_of(standard);
  workloads.push_back(row_named("group_matmul").front());
  std::vector<contest> contests{
      {"standard",
       workloads,
       all,
       {vs_openmp({.geometric_mean = 6, .rows_without_peer = 1}),
        vs_fastest({.each = 0.95, .geometric_mean = 2})}},
      {"groups",
       rows_of(in_groups),
       {ferry, intel(), pocl()},
       {vs_fastest({.each = 1}),
        {"vs the faster driver",
         {role::intel, role::pocl},
         role::ferry,
         {.each = 2, .only_row = "group_matmul"}}}},
      {"launches", rows_of(launches), all, {vs_openmp({.each = 1}), vs_fastest({})}},
      {"untuned", rows_of(fresh), {ferry, gcc, clang}, {vs_openmp({.each = 0.95, .geometric_mean = 3})}}};
  if (unchecked)
    for (contest& plan : contests) {
      const bool has_goals = plan.rows[0]->section != &launches;
      add_cost_of_checks(plan, {.geometric_mean = has_goals ? 1.05 : 0, .at_most = true});
      add_cost_of_safepoints(plan, {.geometric_mean = has_goals ? 1.02 : 0, .at_most = true});
    }
  return contests;
}

std::vector<contest> start_contests() {
  const std::vector<contestant> programs{whole_command("Ferry", role::ferry, "small_ferry"),
                                         whole_command("OpenMP g++", role::openmp, "small_gcc"),
                                         whole_command("OpenMP clang", role::openmp, "small_clang")};
  const auto ferry_over = [](const std::string& title, role peer, double most) {
    return ratio{"Ferry over " + title, {role::ferry}, peer, {.each = most, .at_most = true}};
  };
  return {{"start", row_named("program"), programs, {ferry_over("OpenMP", role::openmp, 1.5)}},
          {"start",
           row_named("memory"),
           programs,
           {{.title = "added to OpenMP",
             .above = {role::ferry},
             .below = role::openmp,
             .goal = {.each = 10, .at_most = true},
             .is_difference = true}}},
          {"start",
           row_named("first_launch"),
           {ferry, intel(), pocl()},
           {ferry_over("Intel OpenCL", role::intel, 0.6), ferry_over("PoCL", role::pocl, 0)}},
          {"start",
           row_named("compile"),
           {compiler("ferry++", role::ferry, "../bin/ferry++", "small_ferry.cpp"),
            compiler("clang++ -fopenmp", role::openmp, BENCH_CLANG, "small_openmp.cpp", {"-fopenmp"})},
           {ferry_over("OpenMP", role::openmp, 4)}}};
}

std::vector<contest> cpu_contests(bool unchecked) {
  std::vector<contest> contests = kernel_contests(unchecked);
  std::ranges::move(start_contests(), std::back_inserter(contests));
  return contests;
}

/// The targets are those for an H100.
std::vector<contest> cuda_contests() {
  const contestant by_hand{"CUDA C++", role::other_peer, "cuda"};
  std::vector<const row*> streams, others;
  for (const row* subject : rows_of(standard))
    (subject->name == "triad" || subject->name == "dot" ? streams : others).push_back(subject);
  return {{"bandwidth",
           streams,
           {ferry,
            by_hand,
            {"CUB", role::cub, "cub"},
            {"Thrust", role::other_peer, "thrust"},
            {"copy of as many bytes", role::copy, "cuda_copy"}},
           {{.title = "vs copy", .above = {role::copy}, .goal = {.each = 0.95}},
            {.title = "vs CUB", .above = {role::cub}, .goal = {.each = 0.97, .only_row = "dot"}},
            {"vs fastest peer", {role::other_peer, role::cub}}}},
          {"workloads",
           others,
           {ferry, by_hand},
           {{.title = "vs CUDA C++",
             .above = {role::other_peer},
             .goal = {.each = 0.95, .geometric_mean = 1.2}}}},
          {"groups",
           rows_of(in_groups),
           {ferry, by_hand},
           {{.title = "vs CUDA C++", .above = {role::other_peer}, .goal = {.each = 0.95}}}},
          {"launches",
           rows_of(launches),
           {ferry, by_hand, {"bare driver", role::driver, "cuda_driver"}},
           {{"vs CUDA C++", {role::other_peer}},
            {.title = "added to the driver",
             .above = {role::ferry},
             .below = role::driver,
             .goal = {.each = 1, .at_most = true},
             .is_difference = true}}}};
}

std::vector<contest> opencl_contests() {
  const std::vector<contestant> pair{ferry, {"OpenCL C", role::other_peer, "opencl"}};
  return {{"standard",
           rows_of(standard),
           pair,
           {{.title = "vs OpenCL C", .above = {role::other_peer}, .goal = {.each = 0.9}}}},
          {"groups",
           rows_of(in_groups),
           pair,
           {{.title = "vs OpenCL C", .above = {role::other_peer}, .goal = {.each = 0.9}}}},
          {"launches", rows_of(launches), pair, {{"vs OpenCL C", {role::other_peer}}}}};
}

} // namespace

std::vector<contest> contests_on(const std::string& device, bool unchecked) {
  if (device == "cpu") return cpu_contests(unchecked);
  std::vector<contest> contests = device == "cuda" ? cuda_contests() : opencl_contests();
  if (unchecked)
    for (contest& plan : contests) add_cost_of_checks(plan);
  return contests;
}

} // namespace bench
