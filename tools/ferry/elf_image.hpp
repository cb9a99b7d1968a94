#pragma once

#include <cstring>
#include <elf.h>
#include <string>
#include <vector>

namespace ferry::tool {

/// The data of a linked ELF file, as it would be if it were loaded at address 0. Pointers that are read from
/// it are addresses in it. Each undefined symbol gets a made-up address of its own.
class elf_image {
public:
  explicit elf_image(std::string path);

  const char* bytes(const void* address, std::uint64_t size) const;
  const char* text(const void* address) const;

  template <class T>
  std::vector<T> read(const T* address, std::uint64_t count) const {
    if (count == 0) return {};
    if (count > file_.size()) throw_damaged();
    return copy_of<T>(bytes(address, count * sizeof(T)), count);
  }

  /// The contents of the sections that have this name.
  template <class T>
  std::vector<T> section(std::string_view name) const {
    std::vector<T> all;
    for (const Elf64_Shdr& header : sections_)
      if (name_of(header) == name)
        for (const T& entry : entries_of<T>(header)) all.push_back(entry);
    return all;
  }

  unsigned machine() const { return header_.e_machine; }

  /// The file with a section of this name that is not loaded, in the place of any that it has.
  std::string with_section(std::string_view name, std::string_view contents) const;

  [[noreturn]] void throw_damaged() const;

private:
  template <class T>
  static std::vector<T> copy_of(const char* from, std::uint64_t count) {
    std::vector<T> copies(count);
    std::memcpy(static_cast<void*>(copies.data()), from, count * sizeof(T));
    return copies;
  }

  template <class T>
  std::vector<T> entries_of(const Elf64_Shdr& header) const {
    return copy_of<T>(in_file(header.sh_offset, header.sh_size), header.sh_size / sizeof(T));
  }

  const char* in_file(std::uint64_t offset, std::uint64_t size) const;
  const Elf64_Shdr* section_at(std::uint64_t address, std::uint64_t size) const;
  std::string_view name_of(const Elf64_Shdr& header) const;
  void relocate(const Elf64_Shdr& table);

  std::string path_, file_;
  std::string original_; ///< `file_` before its relocations
  Elf64_Ehdr header_{};
  std::vector<Elf64_Shdr> sections_;
};

} // namespace ferry::tool
