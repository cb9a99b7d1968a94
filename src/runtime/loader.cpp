#include "runtime/loader.hpp"

#include "common/embedded_ir.hpp"
#include "common/memory_file.hpp"

#include <ferry/error.hpp>

#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <link.h>

namespace ferry::detail {
namespace {

/// A kernel may name symbols that the dynamic linker cannot see, such as static functions. They are weak in
/// the object, so `dlopen` leaves them null, and their relocations are applied again here.
void bind_host_symbols(const std::string& image, std::uintptr_t base, std::span<const void* const> symbols) {
  const char* file = image.data();
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(file);
  const std::span sections(reinterpret_cast<const Elf64_Shdr*>(file + header.e_shoff), header.e_shnum);
  const std::string_view prefix = embedded_ir::host_prefix;
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_RELA) continue;
    const Elf64_Shdr& table = sections[section.sh_link];
    const auto* entries = reinterpret_cast<const Elf64_Sym*>(file + table.sh_offset);
    const char* names = file + sections[table.sh_link].sh_offset;
    for (const Elf64_Rela& relocation :
         std::span(reinterpret_cast<const Elf64_Rela*>(file + section.sh_offset),
                   section.sh_size / sizeof(Elf64_Rela))) {
      const char* name = names + entries[ELF64_R_SYM(relocation.r_info)].st_name;
      if (!std::string_view(name).starts_with(prefix)) continue;
      const char* target = static_cast<const char*>(symbols[std::strtoul(name + prefix.size(), nullptr, 10)]);
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the dynamic linker gives the base as a number
      *reinterpret_cast<const char**>(base + relocation.r_offset) = target + relocation.r_addend;
    }
  }
}

} // namespace

void* load_shared_object(const std::string& image, std::span<const void* const> symbols) {
  const memory_file file(image);
  if (!file) throw device_error(std::string("a kernel could not be loaded: ") + std::strerror(errno));

  // `dlopen` knows libraries by path, and descriptors get reused. So each load spells the path differently.
  static std::uint64_t loads = 0;
  std::string path = file.path();
  for (std::uint64_t bits = ++loads; bits != 0; bits /= 2) path.insert(0, bits % 2 ? "/." : "//.");
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  link_map* loaded = nullptr;
  if (!library || dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) != 0)
    throw device_error(std::string("a kernel could not be loaded: ") + dlerror());
  bind_host_symbols(image, loaded->l_addr, symbols);
  return library;
}

} // namespace ferry::detail
