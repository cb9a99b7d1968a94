// Images with IR and no machine code, which is all that the stand-in reads.
#include "stand_in/protocol/harness.hpp"

#include <elf.h>
#include <regex>

namespace protocol {
namespace {

constexpr const char* nvptx_frame = R"(target triple = "nvptx64-nvidia-cuda"
@shared = internal addrspace(3) global [1024 x i8] undef, align 16
define ptx_kernel void @k(PARAMETERS) "nvvm.maxntid"="256" {
start:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %group = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
)";

constexpr const char* amdgpu_frame = R"(target triple = "amdgcn-amd-amdhsa"
target datalayout = "e-p3:32:32-p5:32:32-i64:64-A5-G1"
@shared = internal addrspace(3) global [1024 x i8] undef, align 16
define amdgpu_kernel void @k(PARAMETERS) "amdgpu-flat-work-group-size"="1,256" {
start:
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %next = add i32 %thread, 1
  %next_lane = shl i32 %next, 2
)";

std::string replace(const std::string& text, const char* pattern, const std::string& with) {
  return std::regex_replace(text, std::regex(pattern), with);
}

std::string as_ptx(const std::string& ir, const std::string& architecture) {
  return ".version 7.8\n.target " + architecture + replace("\n" + ir, "\n", "\n//ir ") + "\n";
}

template <class T>
void append(std::string& to, const T& value) {
  to.append(reinterpret_cast<const char*>(&value), sizeof value);
}

std::string as_code_object(std::string ir, const std::string& architecture) {
  constexpr char names[16] = "\0.ferry.ir";
  ir.resize((ir.size() + 7) / 8 * 8, '\n');
  Elf64_Ehdr header{};
  std::ranges::copy(std::string_view(ELFMAG "\2\1\1"), header.e_ident);
  header.e_type = ET_DYN;
  header.e_machine = EM_AMDGPU;
  header.e_flags = architecture == "gfx942" ? 0x4c : 0x41; // or else gfx1100
  header.e_shoff = sizeof header + sizeof names + ir.size();
  header.e_shentsize = sizeof(Elf64_Shdr);
  header.e_shnum = 3;
  header.e_shstrndx = 1;
  std::string image;
  append(image, header);
  append(image, names);
  image += ir;
  append(image, Elf64_Shdr{});
  append(image, Elf64_Shdr{0, SHT_STRTAB, 0, 0, sizeof header, sizeof names, 0, 0, 1, 0});
  append(image, Elf64_Shdr{1, SHT_PROGBITS, 0, 0, sizeof header + sizeof names, ir.size(), 0, 0, 1, 0});
  return image;
}

} // namespace

std::string image_of(const std::string& parameters, const std::string& body, const char* architecture) {
  std::string ir =
      replace(either(nvptx_frame, amdgpu_frame), "PARAMETERS", parameters) + body + "\nret void\n}\n";
  ir = replace(ir, "GLOBAL", "ptr addrspace(1)");
  ir = replace(ir, "SHARED", "ptr addrspace(3)");
  ir = replace(ir, "PRIVATE", either("addrspace(0)", "addrspace(5)"));
  ir = replace(ir, "BARRIER",
               either("call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)",
                      "fence syncscope(\"workgroup\") release\ncall void @llvm.amdgcn.s.barrier()"));
  ir = replace(ir, R"(SHUFFLE_DOWN\((%\w+)\))",
               either("call i32 @llvm.nvvm.shfl.sync.down.i32(i32 -1, i32 $1, i32 1, i32 31)",
                      "call i32 @llvm.amdgcn.ds.bpermute(i32 %next_lane, i32 $1)"));
  if (!architecture) architecture = either("sm_75", "gfx942");
  return is_hip() ? as_code_object(ir, architecture) : as_ptx(ir, architecture);
}

} // namespace protocol
