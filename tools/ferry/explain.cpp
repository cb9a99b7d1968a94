#include "ferry/commands.hpp"
#include "ferry/offline.hpp"
#include "runtime/compiler_library.hpp"

#include <algorithm>
#include <cstdio>

namespace ferry::tool {
namespace {

using namespace detail;

void print(const std::string& title, compile_result compiled) {
  std::vector<remark>& notes = compiled.notes;
  std::ranges::sort(notes, [](const remark& a, const remark& b) {
    return a.where == b.where ? a.text > b.text : strverscmp(a.where.c_str(), b.where.c_str()) < 0;
  });
  std::printf("%s\n", title.c_str());
  for (const remark& note : notes)
    std::printf("  %s%s%s\n", note.where.c_str(), note.where.empty() ? "" : ": ", note.text.c_str());
  if (std::ranges::all_of(notes, &std::string::empty, &remark::where) && !compiled.on_host)
    std::puts("  no gathers, no checks left and no exits");
}

} // namespace

void explain(const std::string& program, const std::string& target_name) {
  const target wanted(target_name);
  const program_file file(program);
  for (const listed_kernel& listed : file.kernels())
    for_each_request(file, listed, wanted, launches::usual, [&](compile_request& request, const stage& code) {
      // An operation with no state is compiled into its reduction.
      if (&code == listed.combine && listed.stateless_combine) return;
      request.assembly = true;
      print(std::string(listed.map->name) + (&code == listed.map ? "" : ", its operation"),
            compile(request, wanted.name));
    });
}

} // namespace ferry::tool
