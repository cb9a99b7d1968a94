#include "ferry/elf_image.hpp"

#include <algorithm>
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
  original_ = file_;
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

/// Appends the contents, the sections' names and their headers. Nothing that is loaded moves.
std::string elf_image::with_section(std::string_view name, std::string_view contents) const {
  std::string file = original_;
  std::vector<Elf64_Shdr> sections = sections_;
  const Elf64_Shdr old_names = sections[header_.e_shstrndx];
  std::string names(in_file(old_names.sh_offset, old_names.sh_size), old_names.sh_size);
  const auto padded = [](std::uint64_t size) { return (size + 7) / 8 * 8; };
  const auto append = [&](std::string_view bytes) {
    file.resize(padded(file.size()));
    return file.append(bytes).size() - bytes.size();
  };

  auto own = std::ranges::find(sections, name, [&](const Elf64_Shdr& section) { return name_of(section); });
  if (own == sections.end()) {
    own = sections.insert(own, Elf64_Shdr{});
    own->sh_name = names.size();
    own->sh_type = SHT_PROGBITS;
    own->sh_addralign = 1;
    names.append(name).push_back(0);
  } else if (old_names.sh_offset == padded(own->sh_offset + own->sh_size) &&
             header_.e_shoff == padded(old_names.sh_offset + old_names.sh_size) &&
             file.size() == header_.e_shoff + sections.size() * sizeof(Elf64_Shdr)) {
    file.resize(own->sh_offset); // all that follows was appended here
  }
  own->sh_offset = append(contents);
  own->sh_size = contents.size();
  sections[header_.e_shstrndx].sh_offset = append(names);
  sections[header_.e_shstrndx].sh_size = names.size();
  Elf64_Ehdr header = header_;
  header.e_shoff =
      append({reinterpret_cast<const char*>(sections.data()), sections.size() * sizeof(Elf64_Shdr)});
  header.e_shnum = sections.size();
  std::memcpy(file.data(), &header, sizeof header);
  return file;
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
