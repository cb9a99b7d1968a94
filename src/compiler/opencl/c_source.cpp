// Each value is a variable, each instruction a statement, and each branch a goto. The driver's compiler
// recovers the same graph from that.
#include "compiler/opencl/c_expressions.hpp"
#include "compiler/opencl/legalize.hpp"
#include "compiler/opencl/opencl.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/StringExtras.h>

namespace ferry::compiler {
namespace opencl {
namespace {

constexpr const char* preamble = R"(#pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#ifdef cl_khr_int64_extended_atomics
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
)";

class source_writer {
public:
  std::string write(const Module& module) {
    for (const Function& function : module) {
      if (function.isDeclaration() || is_entry(function)) continue;
      write_signature(function);
      out_ << ";\n";
    }
    for (const Function& function : module)
      if (!function.isDeclaration()) write_function(function);
    return preamble + text_of_.definitions() + text_;
  }

private:
  void write_signature(const Function& function) {
    if (is_entry(function) && group_size_of(function) == 0)
      out_ << "kernel void " << function.getName();
    else if (is_entry(function))
      out_ << "kernel __attribute__((reqd_work_group_size(" << group_size_of(function) << ", 1, 1)))\nvoid "
           << function.getName();
    else
      out_ << c_type(function.getReturnType()) << ' ' << text_of_(&function);
    out_ << (function.arg_empty() ? "(void" : "(");
    interleaveComma(function.args(), out_, [&](const Argument& parameter) {
      out_ << c_type(parameter.getType()) << (parameter.hasNoAliasAttr() ? " restrict " : " ")
           << text_of_(&parameter);
    });
    out_ << ')';
  }

  void write_function(const Function& function) {
    out_ << '\n';
    write_signature(function);
    out_ << " {\n";
    write_variables(function);
    for (const BasicBlock* block : ReversePostOrderTraversal<const Function*>(&function)) {
      if (!block->isEntryBlock()) out_ << text_of_(block) << ":\n";
      for (const Instruction& instruction : *block) write_statement(instruction);
    }
    out_ << "}\n";
  }

  void write_array(const char* space, const Value& array, const Type* type, Align alignment) {
    out_ << "  " << space << " uchar " << text_of_(&array) << '[' << type->getArrayNumElements()
         << "] __attribute__((aligned(" << alignment.value() << ")));\n";
  }

  void write_variables(const Function& function) {
    std::map<std::string, std::vector<std::string>> by_type;
    for (const Instruction& instruction : instructions(function)) {
      if (const auto* array = dyn_cast<AllocaInst>(&instruction)) {
        write_array("private", *array, array->getAllocatedType(), array->getAlign());
      } else if (!instruction.use_empty()) {
        std::vector<std::string>& names = by_type[c_type(result_type(instruction))];
        names.push_back(text_of_(&instruction));
        if (isa<PHINode>(instruction)) names.push_back(incoming(instruction));
      }
    }
    for (const GlobalVariable* array : shared_arrays_of(function))
      write_array("local", *array, array->getValueType(), array->getAlign().valueOrOne());
    for (const auto& [type, names] : by_type) {
      const StringRef base = StringRef(type).rtrim('*'), star = StringRef(type).substr(base.size());
      for (std::size_t first = 0; first < names.size(); first += names_per_line) {
        out_ << "  " << base << ' ';
        interleaveComma(ArrayRef(names).drop_front(first).take_front(names_per_line), out_,
                        [&](const std::string& name) { out_ << star << name; });
        out_ << ";\n";
      }
    }
  }

  /// A second variable for each phi, so that those of a block take their values at once.
  std::string incoming(const Instruction& phi) { return text_of_(&phi) + "_in"; }

  void assign(const std::string& to, const std::string& value) {
    out_ << "  " << to << " = " << value << ";\n";
  }

  void write_statement(const Instruction& instruction) {
    if (isa<AllocaInst>(instruction)) return;
    const auto operand = [&](unsigned k) { return text_of_(instruction.getOperand(k)); };
    if (const auto* branch = dyn_cast<BranchInst>(&instruction)) {
      write_branch(*branch);
    } else if (isa<ReturnInst>(instruction)) {
      out_ << "  return" << (instruction.getNumOperands() ? ' ' + operand(0) : "") << ";\n";
    } else if (instruction.use_empty()) {
      out_ << "  " << text_of_.compute(instruction) << ";\n";
    } else if (isa<InsertElementInst>(instruction)) {
      const std::string vector = text_of_(&instruction);
      assign(vector, operand(0));
      assign(vector + ".s" + hexdigit(cast<ConstantInt>(instruction.getOperand(2))->getZExtValue(), true),
             operand(1));
    } else {
      assign(text_of_(&instruction),
             isa<PHINode>(instruction) ? incoming(instruction) : text_of_.compute(instruction));
    }
  }

  void write_branch(const BranchInst& branch) {
    for (const BasicBlock* next : successors(&branch))
      for (const PHINode& phi : next->phis())
        assign(incoming(phi), text_of_(phi.getIncomingValueForBlock(branch.getParent())));
    if (branch.isConditional())
      out_ << "  if (" << text_of_(branch.getCondition()) << ") goto " << text_of_(branch.getSuccessor(0))
           << ";\n";
    out_ << "  goto " << text_of_(branch.getSuccessor(branch.getNumSuccessors() - 1)) << ";\n";
  }

  static constexpr std::size_t names_per_line = 12;

  c_expressions text_of_;
  std::string text_;
  raw_string_ostream out_{text_};
};

} // namespace
} // namespace opencl

std::string emit_opencl_c(Module& module, optimizer& passes, const detail::gpu_spec& spec) {
  opencl::legalize(module, passes, spec);
  return opencl::source_writer().write(module);
}

} // namespace ferry::compiler
