#include "ir_runner.hpp"

#include "compiler/opencl/opencl.hpp"

#include <gtest/gtest.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <fstream>

namespace opencl_test {
namespace {

llvm::TargetMachine& machine() {
  static llvm::TargetMachine* const spirv = [] {
    LLVMInitializeSPIRVTargetInfo();
    LLVMInitializeSPIRVTarget();
    LLVMInitializeSPIRVTargetMC();
    const llvm::Triple triple("spirv64-unknown-unknown");
    std::string problem;
    return llvm::TargetRegistry::lookupTarget(triple, problem)->createTargetMachine(triple, "", "", {}, {});
  }();
  return *spirv;
}

void validate(const std::string& binary) {
  if (!llvm::sys::fs::can_execute(SPIRV_VAL)) return;
  const std::string path = testing::TempDir() + "ferry-" + std::to_string(getpid()) + ".spv";
  std::ofstream(path, std::ios::binary) << binary;
  EXPECT_EQ(llvm::sys::ExecuteAndWait(SPIRV_VAL, {SPIRV_VAL, "--target-env", "spv1.0", path}), 0) << path;
  if (!testing::Test::HasFailure()) std::remove(path.c_str());
}

} // namespace

std::unique_ptr<llvm::Module> parse(const std::string& text, unsigned group_size) {
  static llvm::LLVMContext context;
  const std::string whole = text + R"(
declare i32 @ferry_gpu_thread()
declare i32 @ferry_gpu_group()
declare void @ferry_gpu_barrier() convergent
attributes #0 = { "ferry-group-size"=")" +
                            std::to_string(group_size) + "\" }\n";
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> module = llvm::parseAssemblyString(whole, problem, context);
  if (!module) throw std::runtime_error((problem.getMessage() + ": " + problem.getLineContents()).str());
  module->setTargetTriple(machine().getTargetTriple());
  module->setDataLayout(machine().createDataLayout());
  if (llvm::verifyModule(*module, &llvm::errs())) throw std::runtime_error("the test's IR is invalid");
  return module;
}

std::string emit(const std::string& text, const gpu_spec& spec, unsigned group_size) {
  const std::unique_ptr<llvm::Module> module = parse(text, group_size);
  ferry::compiler::optimizer passes(machine(), true);
  return spec.format == gpu_format::spirv ? ferry::compiler::emit_spirv(*module, passes, spec)
                                          : ferry::compiler::emit_opencl_c(*module, passes, spec);
}

void run_on_bytes(const std::string& text, const grid& shape, std::span<std::byte> memory,
                  const std::function<void()>& check) {
  constexpr std::size_t offset = 128;
  const std::vector<std::byte> before(memory.begin(), memory.end());
  const buffer data(offset + memory.size());
  const device_address address = data.at(offset);
  const std::unique_ptr<gpu_stream> stream = device().make_stream();

  for (const gpu_format format : {gpu_format::opencl_c, gpu_format::spirv}) {
    SCOPED_TRACE(format == gpu_format::spirv ? "SPIR-V" : "OpenCL C");
    gpu_spec spec = device().describe().spec;
    const bool can_run = format == gpu_format::opencl_c || format == spec.format;
    spec.format = format;
    const std::string image =
        (format == gpu_format::spirv ? "" : shape.prelude) + emit(text, spec, shape.group_size);
    const std::string entry = "entry";
    if (format == gpu_format::spirv) validate(image);
    if (!can_run) continue;

    const std::unique_ptr<gpu_module> code = device().load(image, {&entry, 1});
    stream->upload(address, before.data(), before.size());
    stream->launch({*code, 0, shape.groups, shape.group_size, {&address, 1}, shape.words});
    stream->download(memory.data(), address, memory.size());
    stream->finish();
    check();
  }
}

} // namespace opencl_test
