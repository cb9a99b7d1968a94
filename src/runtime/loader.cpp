#include "runtime/loader.hpp"

#include "common/embedded_ir.hpp"

#include "runtime/disk_cache.hpp"

#include <ferry/error.hpp>

#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <link.h>
#include <span>
#include <unwind.h>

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

void* open_from_memory(const memory_file& file) {
  if (!file) throw device_error(std::string("a kernel could not be loaded: ") + std::strerror(errno));
  // `dlopen` knows libraries by path, and descriptors get reused. So each load spells the path differently.
  static std::uint64_t loads = 0;
  std::string path = file.path();
  for (std::uint64_t bits = ++loads; bits != 0; bits /= 2) path.insert(0, bits % 2 ? "/." : "//.");
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) throw device_error(std::string("a kernel could not be loaded: ") + dlerror());
  return library;
}

/// A profiler, or a debugger that attaches later, needs a file on a disk. Null if there can be none.
void* open_from_disk(const std::string& image) {
  for (unsigned copy = 0;; ++copy) {
    const std::filesystem::path path = disk_cache::plain_file(image, copy);
    if (path.empty()) return nullptr;
    void* taken = dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD); // by the same code with other symbols
    if (!taken) return dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    dlclose(taken);
  }
}

} // namespace

shared_object::shared_object(const std::string& image, const std::string& kernel_name,
                             const compile_result& compiled)
    : handle_(compiled.has_lines ? open_from_disk(image) : nullptr) {
  if (!handle_) handle_ = open_from_memory(file_.emplace(image, "kernel at " + kernel_name));
  if (!compiled.has_lines) file_.reset();
  link_map* loaded = nullptr;
  dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&loaded));
  bind_host_symbols(image, loaded->l_addr, compiled.symbols);
}

shared_object::~shared_object() { dlclose(handle_); }

void* shared_object::find(const char* symbol) const { return dlsym(handle_, symbol); }

bool is_inside_dynamic_linker() {
  dl_find_object linker{};
  if (_dl_find_object(std::bit_cast<void*>(_r_debug.r_brk), &linker) != 0) return false;
  return _Unwind_Backtrace(
             [](_Unwind_Context* frame, void* context) {
               const auto& mapped = *static_cast<const dl_find_object*>(context);
               const auto* address = std::bit_cast<const void*>(_Unwind_GetIP(frame));
               return address >= mapped.dlfo_map_start && address < mapped.dlfo_map_end ? _URC_NORMAL_STOP
                                                                                        : _URC_NO_REASON;
             },
             &linker) != _URC_END_OF_STACK;
}

} // namespace ferry::detail
