#include "image.hpp"

#include "failure.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/xxhash.h>

#include <cstring>

namespace stand_in {
namespace {

using namespace llvm;

constexpr const char* no_ir = "the image holds no IR, which the stand-in needs: set FERRY_EMBED_IR=1";

template <class T>
T value_of(Expected<T> found) {
  if (!found) throw failure{invalid_image, toString(found.takeError())};
  return std::move(*found);
}

} // namespace

image read_ptx(const void* start) {
  image found{.bytes = static_cast<const char*>(start), .architecture = {}, .ir = {}};
  for (StringRef line : split(found.bytes, '\n')) {
    if (line.consume_front("//ir "))
      found.ir += line.str() + '\n';
    else if (line.consume_front(".target "))
      found.architecture = line.split(',').first.trim();
  }
  if (!found.architecture.starts_with("sm_")) throw failure{invalid_ptx, "the PTX has no .target"};
  if (found.ir.empty()) throw failure{invalid_ptx, no_ir};
  return found;
}

image read_code_object(const void* start) {
  const auto* bytes = static_cast<const char*>(start);
  if (std::strncmp(bytes, ELF::ElfMagic, 4) != 0) throw failure{invalid_image, "the image is not ELF"};
  ELF::Elf64_Ehdr header;
  std::memcpy(&header, start, sizeof header);
  if (header.e_machine != ELF::EM_AMDGPU || header.e_type != ELF::ET_DYN ||
      !(header.e_flags & ELF::EF_AMDGPU_MACH))
    throw failure{invalid_image, "the image is not a linked code object for an AMD GPU"};

  // A driver is not told the size either. The table of sections comes last.
  image found{
      .bytes = {bytes, header.e_shoff + header.e_shnum * header.e_shentsize}, .architecture = {}, .ir = {}};
  const auto file = value_of(object::ObjectFile::createELFObjectFile({found.bytes, "image"}));
  found.architecture = file->tryGetCPUName().value_or("");
  for (const object::SectionRef& section : file->sections())
    if (value_of(section.getName()) == ".ferry.ir") found.ir = value_of(section.getContents()).rtrim('\0');
  if (found.ir.empty()) throw failure{invalid_image, no_ir};
  return found;
}

void save(const image& code, const std::string& folder, const char* extension) {
  if (const std::error_code error = sys::fs::create_directories(folder))
    throw failure{invalid_value, folder + ": " + error.message()};
  const std::string path = folder + "/" + utohexstr(xxh3_64bits(code.bytes), true, 16) + extension;
  Error error = writeToOutput(path, [&](raw_ostream& file) {
    file << code.bytes;
    return Error::success();
  });
  if (error) throw failure{invalid_value, toString(std::move(error))};
}

} // namespace stand_in
