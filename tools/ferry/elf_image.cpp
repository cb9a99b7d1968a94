#include "ferry/elf_image.hpp"

#include <bit>
#include <filesystem>
#include <fstream>
#include <stdexcept>

namespace ferry::tool {
namespace {

constexpr std::uint64_t first_undefined_address = std::uint64_t(1) << 60;

} // namespace

elf_image::elf_image(std::string path) : path_(std::move(path)) {
  std::error_code problem;
  const std::uintmax_t size = std::filesystem::file_size(path_, problem);
  if (problem) throw std::runtime_error(path_ + ": " + problem.message());
  std::ifstream in(path_, std::ios::binary);
  if (!in) throw std::runtime_error(path_ + ": " + std::strerror(errno));
  in.read(reinterpret_cast<char*>(&header_), sizeof header_);
  if (!in || std::memcmp(header_.e_ident, ELFMAG, SELFMAG) != 0 || header_.e_ident[EI_CLASS] != ELFCLASS64)
    throw std::runtime_error(path_ +
                             " is not a program. Give one that ferry++ has built, or a shared library");
  if (header_.e_type != ET_EXEC && header_.e_type != ET_DYN)
    throw std::runtime_error(path_ + " is not linked. Give a program or a shared library");
  file_.resize(size);
  if (!in.seekg(0).read(file_.data(), static_cast<std::streamsize>(size))) throw_damaged();
  sections_ =
      copy_of<Elf64_Shdr>(in_file(header_.e_shoff, header_.e_shnum * sizeof(Elf64_Shdr)), header_.e_shnum);
  if (header_.e_shstrndx >= sections_.size()) throw_damaged();
  for (const Elf64_Shdr& table : sections_)
    if (table.sh_type == SHT_RELA && (table.sh_flags & SHF_ALLOC)) relocate(table);
}

void elf_image::throw_damaged() const {
  throw std::runtime_error(path_ + " is damaged, or was built by another version of Ferry");
}

const char* elf_image::in_file(std::uint64_t offset, std::uint64_t size) const {
  if (offset > file_.size() || size > file_.size() - offset) throw_damaged();
  return file_.data() + offset;
}

const Elf64_Shdr* elf_image::section_at(std::uint64_t address, std::uint64_t size) const {
  for (const Elf64_Shdr& part : sections_)
    if ((part.sh_flags & SHF_ALLOC) && part.sh_type != SHT_NOBITS && address - part.sh_addr < part.sh_size &&
        size <= part.sh_size - (address - part.sh_addr))
      return &part;
  return nullptr;
}

const char* elf_image::bytes(const void* address, std::uint64_t size) const {
  const auto at = std::bit_cast<std::uint64_t>(address);
  const Elf64_Shdr* part = section_at(at, size);
  if (!part) throw_damaged();
  return in_file(part->sh_offset + (at - part->sh_addr), size);
}

/// The file's own terminator ends even a damaged one.
const char* elf_image::text(const void* address) const {
  // An empty string may be among the zeros that the file leaves out.
  return section_at(std::bit_cast<std::uint64_t>(address), 1) ? bytes(address, 1) : "";
}

std::string_view elf_image::name_of(const Elf64_Shdr& header) const {
  return in_file(sections_[header_.e_shstrndx].sh_offset + header.sh_name, 1);
}

/// Every relocation of data is a symbol, or the base, plus an addend. Packed ones hold their values already.
void elf_image::relocate(const Elf64_Shdr& table) {
  if (table.sh_link >= sections_.size()) throw_damaged();
  const std::vector<Elf64_Sym> symbols = entries_of<Elf64_Sym>(sections_[table.sh_link]);
  for (const Elf64_Rela& relocation : entries_of<Elf64_Rela>(table)) {
    if (!section_at(relocation.r_offset, sizeof(std::uint64_t))) continue;
    std::uint64_t value = relocation.r_addend;
    if (const std::uint64_t index = ELF64_R_SYM(relocation.r_info)) {
      if (index >= symbols.size()) throw_damaged();
      value += symbols[index].st_shndx == SHN_UNDEF ? first_undefined_address + (index << 32)
                                                    : symbols[index].st_value;
    }
    std::memcpy(const_cast<char*>(bytes(std::bit_cast<const void*>(relocation.r_offset), sizeof value)),
                &value, sizeof value);
  }
}

} // namespace ferry::tool
