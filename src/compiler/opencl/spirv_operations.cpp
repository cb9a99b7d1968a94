#include "compiler/opencl/spirv_operations.hpp"

#include "compiler/opencl/legalize.hpp"

namespace ferry::compiler::opencl::spirv {
namespace {

op operation_for(CmpInst::Predicate predicate) {
  switch (predicate) {
  case CmpInst::ICMP_EQ: return op::i_equal;
  case CmpInst::ICMP_NE: return op::i_not_equal;
  case CmpInst::ICMP_UGT: return op::u_greater_than;
  case CmpInst::ICMP_UGE: return op::u_greater_than_equal;
  case CmpInst::ICMP_ULT: return op::u_less_than;
  case CmpInst::ICMP_ULE: return op::u_less_than_equal;
  case CmpInst::ICMP_SGT: return op::s_greater_than;
  case CmpInst::ICMP_SGE: return op::s_greater_than_equal;
  case CmpInst::ICMP_SLT: return op::s_less_than;
  case CmpInst::ICMP_SLE: return op::s_less_than_equal;
  case CmpInst::FCMP_OEQ: return op::f_ord_equal;
  case CmpInst::FCMP_ONE: return op::f_ord_not_equal;
  case CmpInst::FCMP_OGT: return op::f_ord_greater_than;
  case CmpInst::FCMP_OGE: return op::f_ord_greater_than_equal;
  case CmpInst::FCMP_OLT: return op::f_ord_less_than;
  case CmpInst::FCMP_OLE: return op::f_ord_less_than_equal;
  case CmpInst::FCMP_UEQ: return op::f_unord_equal;
  case CmpInst::FCMP_UNE: return op::f_unord_not_equal;
  case CmpInst::FCMP_UGT: return op::f_unord_greater_than;
  case CmpInst::FCMP_UGE: return op::f_unord_greater_than_equal;
  case CmpInst::FCMP_ULT: return op::f_unord_less_than;
  case CmpInst::FCMP_ULE: return op::f_unord_less_than_equal;
  case CmpInst::FCMP_ORD: return op::ordered;
  default: return op::unordered;
  }
}

} // namespace

op operation_for(const Instruction& instruction) {
  if (const auto* test = dyn_cast<CmpInst>(&instruction)) return operation_for(test->getPredicate());
  const bool is_logic = instruction.getType()->isIntegerTy(1);
  switch (instruction.getOpcode()) {
  case Instruction::Add: return op::i_add;
  case Instruction::Sub: return op::i_sub;
  case Instruction::Mul: return op::i_mul;
  case Instruction::UDiv: return op::u_div;
  case Instruction::SDiv: return op::s_div;
  case Instruction::URem: return op::u_mod;
  case Instruction::SRem: return op::s_rem;
  case Instruction::Shl: return op::shift_left_logical;
  case Instruction::LShr: return op::shift_right_logical;
  case Instruction::AShr: return op::shift_right_arithmetic;
  case Instruction::And: return is_logic ? op::logical_and : op::bitwise_and;
  case Instruction::Or: return is_logic ? op::logical_or : op::bitwise_or;
  case Instruction::Xor: return is_logic ? op::logical_not_equal : op::bitwise_xor;
  case Instruction::FNeg: return op::f_negate;
  case Instruction::FAdd: return op::f_add;
  case Instruction::FSub: return op::f_sub;
  case Instruction::FMul: return op::f_mul;
  case Instruction::FDiv: return op::f_div;
  case Instruction::Trunc:
  case Instruction::ZExt: return op::u_convert;
  case Instruction::FPTrunc:
  case Instruction::FPExt: return op::f_convert;
  case Instruction::SExt: return op::s_convert;
  case Instruction::FPToUI: return op::convert_f_to_u;
  case Instruction::FPToSI: return op::convert_f_to_s;
  case Instruction::UIToFP: return op::convert_u_to_f;
  case Instruction::SIToFP: return op::convert_s_to_f;
  case Instruction::PtrToAddr:
  case Instruction::PtrToInt: return op::convert_ptr_to_u;
  case Instruction::IntToPtr: return op::convert_u_to_ptr;
  case Instruction::BitCast: return op::bitcast;
  case Instruction::Select: return op::select;
  case Instruction::ExtractValue: return op::copy_object;
  case Instruction::GetElementPtr:
    return cast<GetElementPtrInst>(instruction).isInBounds() ? op::in_bounds_ptr_access_chain
                                                             : op::ptr_access_chain;
  default: give_up(instruction);
  }
}

op operation_for(AtomicRMWInst::BinOp update) {
  switch (update) {
  case AtomicRMWInst::Add: return op::atomic_i_add;
  case AtomicRMWInst::Sub: return op::atomic_i_sub;
  case AtomicRMWInst::And: return op::atomic_and;
  case AtomicRMWInst::Or: return op::atomic_or;
  case AtomicRMWInst::Xor: return op::atomic_xor;
  case AtomicRMWInst::Min: return op::atomic_s_min;
  case AtomicRMWInst::Max: return op::atomic_s_max;
  case AtomicRMWInst::UMin: return op::atomic_u_min;
  case AtomicRMWInst::UMax: return op::atomic_u_max;
  default: return op::atomic_exchange;
  }
}

} // namespace ferry::compiler::opencl::spirv
