#pragma once

#include "common/compiler_interface.hpp"
#include "ferry/elf_image.hpp"

#include <deque>
#include <map>

namespace ferry::tool {

/// The kernels that a program or a shared library embeds, read from its file without running it. Host symbols
/// keep their identity, but their addresses lead nowhere.
class program_file {
public:
  explicit program_file(const std::string& path);

  const elf_image& image() const { return image_; }

  /// In the order of their files and lines. There is at least one.
  const std::vector<detail::listed_kernel>& kernels() const { return kernels_; }
  detail::exported_function find_export(const void* address) const;

private:
  const detail::stage* read_stage(const void* address);
  detail::embedded_module read_module(const detail::embedded_module& stored);
  void read_exports(const void* address);

  elf_image image_;
  std::vector<detail::listed_kernel> kernels_;
  std::map<const void*, detail::exported_function> exports_;

  // What the structures above point to.
  std::deque<detail::stage> stages_;
  std::deque<detail::embedded_module> modules_;
  std::deque<std::vector<detail::capture>> captures_;
  std::deque<std::vector<const void*>> tables_;
};

} // namespace ferry::tool
