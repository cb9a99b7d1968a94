// Writes legalized IR as SPIR-V. LLVM 22's own back end does not suit a JIT: it keeps the labels of blocks in
// a static table that it never clears, so a later module of the same process may get an earlier one's. It
// also gives invalid code for a `zext` of a `trunc`, and ends the process on what it cannot select.
#include "compiler/opencl/legalize.hpp"
#include "compiler/opencl/opencl.hpp"
#include "compiler/opencl/spirv_binary.hpp"
#include "compiler/opencl/spirv_operations.hpp"

#include <llvm/ADT/PostOrderIterator.h>

namespace ferry::compiler {
namespace opencl::spirv {
namespace {

constexpr word opencl_1_2 = 102000;
constexpr word all_memory_in_order = memory_semantics::sequentially_consistent |
                                     memory_semantics::workgroup_memory |
                                     memory_semantics::cross_workgroup_memory;

class writer {
public:
  explicit writer(const Module& module) : size_type_(Type::getInt64Ty(module.getContext())) {
    for (const word needed : {capability::addresses, capability::linkage, capability::kernel})
      out_.require(needed);
    out_.add(section::environment, op::ext_inst_import, with_text({library_}, "OpenCL.std"));
    out_.add(section::environment, op::memory_model, {addressing_model::physical64, memory_model::opencl});
    out_.add(section::source, op::source, {source_language::opencl_c, opencl_1_2});
    thread_ = define_position(built_in::local_invocation_id, "__spirv_BuiltInLocalInvocationId");
    group_ = define_position(built_in::workgroup_id, "__spirv_BuiltInWorkgroupId");
    for (const Function& function : module)
      if (!function.isDeclaration()) write_function(function);
  }

  std::string bytes() const { return out_.bytes(); }

private:
  id id_of(const Value* value) {
    if (isa<Constant>(value) && !isa<GlobalValue>(value)) return out_.constant(*cast<Constant>(value));
    id& known = ids_[value];
    if (known == 0) known = out_.fresh();
    return known;
  }

  void append_ids(words& to, ArrayRef<Use> values) {
    for (const Value* value : values) to.push_back(id_of(value));
  }

  void state(op code, ArrayRef<word> operands) { out_.add(section::code, code, operands); }

  id compute(op code, id type, id result, ArrayRef<word> operands) {
    words all{type, result};
    append_range(all, operands);
    state(code, all);
    return result;
  }

  void give(const Instruction& instruction, op code, ArrayRef<word> operands) {
    compute(code, out_.type(result_type(instruction)), id_of(&instruction), operands);
  }

  id position_type() { return out_.type(FixedVectorType::get(size_type_, 3)); }

  id define_position(word which, StringRef name) {
    const id variable = out_.fresh();
    out_.add(section::definitions, op::variable,
             {out_.pointer_type(storage_class::input, position_type()), variable, storage_class::input});
    out_.add(section::decorations, op::decorate, {variable, decoration::built_in, which});
    out_.add(section::decorations, op::decorate, {variable, decoration::constant});
    out_.add(section::decorations, op::decorate,
             with_text({variable, decoration::linkage_attributes}, name, linkage_type::import));
    return variable;
  }

  void write_function(const Function& function) {
    const id self = id_of(&function);
    if (is_entry(function)) {
      out_.add(section::entries, op::entry_point,
               with_text({execution_model::kernel, self}, function.getName(), {thread_, group_}));
      if (group_size_of(function) > 0)
        out_.add(section::modes, op::execution_mode,
                 {self, execution_mode::local_size, group_size_of(function), 1, 1});
      out_.add(section::modes, op::execution_mode, {self, execution_mode::contraction_off});
    }
    compute(op::function, out_.type(function.getReturnType()), self,
            {0, out_.type(function.getFunctionType())});
    for (const Argument& parameter : function.args()) {
      compute(op::function_parameter, out_.type(parameter.getType()), id_of(&parameter), {});
      if (parameter.hasNoAliasAttr())
        out_.add(section::decorations, op::decorate,
                 {id_of(&parameter), decoration::func_param_attr, function_parameter_attribute::no_alias});
    }
    for (const BasicBlock* block : ReversePostOrderTraversal<const Function*>(&function)) {
      state(op::label, id_of(block));
      if (block->isEntryBlock()) write_variables(function);
      for (const Instruction& instruction : *block) write(instruction);
    }
    state(op::function_end, {});
  }

  /// Variables come first in their block. Each entry has its own shared arrays.
  void write_variables(const Function& function) {
    SmallVector<std::pair<const Value*, id>> arrays;
    const auto define = [&](section where, const Value* array, const Type* type, Align alignment) {
      const id variable = arrays.emplace_back(array, out_.fresh()).second;
      const word storage = storage_of(array->getType());
      out_.add(where, op::variable, {out_.pointer_type(storage, out_.type(type)), variable, storage});
      out_.add(section::decorations, op::decorate,
               {variable, decoration::alignment, word(alignment.value())});
    };
    for (const Instruction& instruction : function.front())
      if (const auto* array = dyn_cast<AllocaInst>(&instruction))
        define(section::code, array, array->getAllocatedType(), array->getAlign());
    for (const GlobalVariable* array : shared_arrays_of(function))
      define(section::definitions, array, array->getValueType(), array->getAlign().valueOrOne());
    for (const auto& [array, variable] : arrays)
      ids_[array] = compute(op::bitcast, out_.type(array->getType()), out_.fresh(), variable);
  }

  id typed_address(const Value* address, const Type* type) {
    if (type->isIntegerTy(8)) return id_of(address);
    return compute(op::bitcast, out_.pointer_type(storage_of(address->getType()), out_.type(type)),
                   out_.fresh(), id_of(address));
  }

  void write_access(const Instruction& access) {
    const id address = typed_address(getLoadStorePointerOperand(&access), getLoadStoreType(&access));
    const word flags = memory_access::aligned | (access.isVolatile() ? memory_access::is_volatile : 0);
    const word alignment = getLoadStoreAlignment(&access).value();
    if (isa<LoadInst>(access))
      give(access, op::load, {address, flags, alignment});
    else
      state(op::store, {address, id_of(access.getOperand(0)), flags, alignment});
  }

  void write_atomic(const Instruction& access) {
    const Value* pointer = access.getOperand(0);
    if (result_type(access)->isIntegerTy(64)) out_.require(capability::int64_atomics);
    const id address = typed_address(pointer, result_type(access)),
             relaxed = out_.number(memory_semantics::none);
    const bool is_shared = pointer->getType()->getPointerAddressSpace() == shared_space;
    const id among = out_.number(is_shared ? scope::workgroup : scope::device);
    if (isa<LoadInst>(access)) return give(access, op::atomic_load, {address, among, relaxed});
    const id operand = id_of(access.getOperand(1));
    if (const auto* update = dyn_cast<AtomicRMWInst>(&access))
      give(access, operation_for(update->getOperation()), {address, among, relaxed, operand});
    else
      give(access, op::atomic_compare_exchange,
           {address, among, relaxed, relaxed, id_of(access.getOperand(2)), operand});
  }

  void write_call(const CallInst& call) {
    const StringRef name = call.getCalledFunction()->getName();
    if (name == primitive::barrier) {
      const id group = out_.number(scope::workgroup);
      state(op::control_barrier, {group, group, out_.number(all_memory_in_order)});
    } else if (name == primitive::thread || name == primitive::group) {
      const id position =
          compute(op::load, position_type(), out_.fresh(), name == primitive::thread ? thread_ : group_);
      give(call, op::u_convert,
           compute(op::composite_extract, out_.type(size_type_), out_.fresh(), {position, 0}));
    } else {
      words operands{id_of(call.getCalledFunction())};
      append_ids(operands, {call.arg_begin(), call.arg_end()});
      give(call, op::function_call, operands);
    }
  }

  /// A truth value is not an integer here.
  void write_truth_cast(const CastInst& cast) {
    const id from = id_of(cast.getOperand(0));
    Type* integer = isa<TruncInst>(cast) ? cast.getSrcTy() : cast.getDestTy();
    const id zero = id_of(ConstantInt::get(integer, 0));
    const id set = id_of(ConstantInt::getSigned(integer, isa<SExtInst>(cast) ? -1 : 1));
    if (isa<TruncInst>(cast))
      give(cast, op::i_not_equal,
           {compute(op::bitwise_and, out_.type(integer), out_.fresh(), {from, set}), zero});
    else
      give(cast, op::select, {from, set, zero});
  }

  /// A predecessor appears once, even if both of its edges lead here.
  void write_phi(const PHINode& phi) {
    words operands;
    for (const BasicBlock* from : SmallSetVector<const BasicBlock*, 4>(phi.block_begin(), phi.block_end()))
      operands.append({id_of(phi.getIncomingValueForBlock(from)), id_of(from)});
    give(phi, op::phi, operands);
  }

  void write_branch(const BranchInst& branch) {
    if (const BasicBlock* only = branch.getParent()->getUniqueSuccessor())
      state(op::branch, id_of(only));
    else
      state(op::branch_conditional,
            {id_of(branch.getCondition()), id_of(branch.getSuccessor(0)), id_of(branch.getSuccessor(1))});
  }

  void write(const Instruction& instruction) {
    const auto operand = [&](unsigned k) { return id_of(instruction.getOperand(k)); };
    const auto index = [&](unsigned k) {
      return word(cast<ConstantInt>(instruction.getOperand(k))->getZExtValue());
    };
    words operands;
    if (const std::optional<builtin> function = builtin_for(instruction)) {
      operands = {library_, function->number};
      append_ids(operands, {instruction.op_begin(), function->arity});
      return give(instruction, op::ext_inst, operands);
    }
    if (const auto* cast = dyn_cast<CastInst>(&instruction))
      if (cast->getSrcTy()->isIntegerTy(1) || cast->getDestTy()->isIntegerTy(1))
        return write_truth_cast(*cast);

    switch (instruction.getOpcode()) {
    case Instruction::Alloca: return;
    case Instruction::Load:
    case Instruction::Store:
      return instruction.isAtomic() ? write_atomic(instruction) : write_access(instruction);
    case Instruction::AtomicRMW:
    case Instruction::AtomicCmpXchg: return write_atomic(instruction);
    case Instruction::Fence:
      return state(op::memory_barrier, {out_.number(scope::device), out_.number(all_memory_in_order)});
    case Instruction::Call: return write_call(cast<CallInst>(instruction));
    case Instruction::PHI: return write_phi(cast<PHINode>(instruction));
    case Instruction::Br: return write_branch(cast<BranchInst>(instruction));
    case Instruction::ExtractElement: return give(instruction, op::composite_extract, {operand(0), index(1)});
    case Instruction::InsertElement:
      return give(instruction, op::composite_insert, {operand(1), operand(0), index(2)});
    case Instruction::Ret:
      return instruction.getNumOperands() == 0 ? state(op::return_void, {})
                                               : state(op::return_value, operand(0));
    default:
      append_ids(operands, {instruction.op_begin(), instruction.op_end()});
      return give(instruction, operation_for(instruction), operands);
    }
  }

  binary out_;
  Type* size_type_;
  id library_ = out_.fresh(), thread_ = 0, group_ = 0;
  DenseMap<const Value*, id> ids_;
};

} // namespace
} // namespace opencl::spirv

std::string emit_spirv(Module& module, optimizer& passes, const detail::gpu_spec& spec) {
  opencl::legalize(module, passes, spec);
  return opencl::spirv::writer(module).bytes();
}

} // namespace ferry::compiler
