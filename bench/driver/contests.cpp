#include "driver/contests.hpp"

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

std::vector<contest> cpu_contests() {
  std::vector<contest> contests;
  for (const group* section : {&standard, &launches, &fresh})
    contests.push_back(
        {std::string(section->name),
         rows_of(*section),
         {ferry,
          {"OpenMP g++", role::openmp, "openmp_gcc"},
          {"OpenMP clang", role::openmp, "openmp_clang"},
          {"ISPC", role::other_peer, "ispc"}},
         {{"vs OpenMP", {role::openmp}}, {"vs fastest peer", {role::openmp, role::other_peer}}}});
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
          {"launches",
           rows_of(launches),
           {ferry, by_hand, {"bare driver", role::driver, "cuda_driver"}},
           {{"vs CUDA C++", {role::other_peer}},
            {.title = "added to the driver",
             .above = {role::ferry},
             .below = role::driver,
             .goal = {.each = 1},
             .is_difference = true}}}};
}

std::vector<contest> opencl_contests() {
  const std::vector<contestant> pair{ferry, {"OpenCL C", role::other_peer, "opencl"}};
  return {{"standard",
           rows_of(standard),
           pair,
           {{.title = "vs OpenCL C", .above = {role::other_peer}, .goal = {.each = 0.9}}}},
          {"launches", rows_of(launches), pair, {{"vs OpenCL C", {role::other_peer}}}}};
}

} // namespace

std::vector<contest> contests_on(const std::string& device, bool unchecked) {
  std::vector<contest> contests = device == "cuda"     ? cuda_contests()
                                  : device == "opencl" ? opencl_contests()
                                                       : cpu_contests();
  if (!unchecked) return contests;
  for (contest& one : contests) {
    one.contestants.insert(one.contestants.begin() + 1, {"Ferry unchecked", role::unchecked, ferry.program});
    one.ratios.push_back({"cost of checks", {role::ferry}, role::unchecked});
  }
  return contests;
}

} // namespace bench
