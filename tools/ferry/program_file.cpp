#include "ferry/program_file.hpp"

#include "common/embedded_ir.hpp"

#include <algorithm>
#include <set>

namespace ferry::tool {

program_file::program_file(const std::string& path) : image_(path) {
  for (const void* exports : image_.section<const void*>(embedded_ir::exports_section)) read_exports(exports);
  // Each file that instantiates a template lists its kernel.
  std::set<std::pair<std::uint64_t, std::uint64_t>> seen;
  for (detail::listed_kernel listed : image_.section<detail::listed_kernel>(embedded_ir::kernels_section)) {
    if (listed.rank < 1 || listed.rank > 3) image_.throw_damaged();
    listed.map = read_stage(listed.map);
    if (listed.combine) listed.combine = read_stage(listed.combine);
    if (seen.emplace(listed.map->hash, listed.combine ? listed.combine->hash : 0).second)
      kernels_.push_back(listed);
  }
  if (kernels_.empty()) throw std::runtime_error(path + " has no Ferry kernels");
  std::ranges::sort(kernels_, [](const detail::listed_kernel& a, const detail::listed_kernel& b) {
    return std::pair(strverscmp(a.map->name, b.map->name), a.map->hash) < std::pair(0, b.map->hash);
  });
}

detail::exported_function program_file::find_export(const void* address) const {
  const auto found = exports_.find(address);
  return found == exports_.end() ? detail::exported_function{} : found->second;
}

detail::embedded_module program_file::read_module(const detail::embedded_module& stored) {
  return {image_.bytes(stored.bitcode, stored.size), stored.size,
          tables_.emplace_back(image_.read(stored.symbols, stored.symbol_count)).data(), stored.symbol_count};
}

const detail::stage* program_file::read_stage(const void* address) {
  detail::stage& code = stages_.emplace_back(image_.read(static_cast<const detail::stage*>(address), 1)[0]);
  code.module = read_module(code.module);
  code.name = image_.text(code.name);
  std::vector<detail::capture>& captures =
      captures_.emplace_back(image_.read(code.captures, code.capture_count));
  for (detail::capture& held : captures) {
    if (held.parent >= captures.size()) image_.throw_damaged();
    held.name = image_.text(held.name);
  }
  code.captures = captures.data();
  return &code;
}

void program_file::read_exports(const void* address) {
  const detail::embedded_exports stored =
      image_.read(static_cast<const detail::embedded_exports*>(address), 1)[0];
  const detail::embedded_module& module = modules_.emplace_back(read_module(stored.module));
  std::uint64_t index = 0;
  for (const void* function : image_.read(stored.functions, stored.function_count))
    exports_.try_emplace(function, &module, index++, stored.hash);
}

} // namespace ferry::tool
