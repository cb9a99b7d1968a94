#include "compiler/gpu/addresses.hpp"

#include "common/cpu_abi.hpp"
#include "compiler/gpu/portable_ir.hpp"
#include "compiler/gpu/tables.hpp"
#include "compiler/passes/private_memory.hpp"
#include "compiler/passes/suspend.hpp"

#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace ferry::compiler {
namespace {

/// Private variables have made-up addresses, 2^32 apart, where the host has no memory.
constexpr std::uint64_t first_private_address = std::uint64_t(0x40) << 56;

/// A root, or else a private variable or the group's shared memory.
struct home {
  std::uint32_t root = 0;
  Value* variable = nullptr;

  auto operator<=>(const home&) const = default;
};

bool holds_pointer(const Type* type) {
  return type->isPointerTy() || any_of(type->subtypes(), holds_pointer);
}

/// Leaves pointers nowhere but in addresses, choices and casts.
void isolate_pointers(Instruction& instruction) {
  IRBuilder<> build(&instruction);
  const auto as_number = [&](Value* pointer) { return build.CreatePtrToInt(pointer, build.getInt64Ty()); };
  auto* intrinsic = dyn_cast<IntrinsicInst>(&instruction);
  if (auto* load = dyn_cast<LoadInst>(&instruction); load && load->getType()->isPointerTy()) {
    Instruction* number = build.Insert(load->clone());
    number->mutateType(build.getInt64Ty());
    number->dropUnknownNonDebugMetadata({LLVMContext::MD_alias_scope, LLVMContext::MD_noalias});
    replace_and_erase(*load, build.CreateIntToPtr(number, load->getType()));
  } else if (isa<StoreInst, ICmpInst>(instruction) && instruction.getOperand(0)->getType()->isPointerTy()) {
    instruction.setOperand(0, as_number(instruction.getOperand(0)));
    if (isa<ICmpInst>(instruction)) instruction.setOperand(1, as_number(instruction.getOperand(1)));
  } else if (intrinsic && intrinsic->getIntrinsicID() == Intrinsic::ptrmask) {
    replace_and_erase(instruction,
                      build.CreateIntToPtr(build.CreateAnd(as_number(intrinsic->getArgOperand(0)),
                                                           intrinsic->getArgOperand(1)),
                                           instruction.getType()));
  } else if (instruction.isLaunderOrStripInvariantGroup()) {
    replace_and_erase(instruction, instruction.getOperand(0));
  } else if (intrinsic && intrinsic->use_empty() &&
             (intrinsic->isAssumeLikeIntrinsic() || intrinsic->getIntrinsicID() == Intrinsic::prefetch)) {
    instruction.eraseFromParent();
  } else if (!instruction.getType()->isPointerTy() && holds_pointer(instruction.getType())) {
    throw beyond_device("a value that is made of several pointers");
  }
}

class placer {
public:
  placer(kernel& k, root_table& roots, Function& version)
      : k_(k), roots_(roots), version_(version), number_(Type::getInt64Ty(k.context)) {}

  void run() {
    find_variables();
    for (Instruction* instruction : all_of_type(version_)) isolate_pointers(*instruction);
    SmallSetVector<Constant*, 8> expressions;
    for (Instruction& instruction : instructions(version_))
      for (Value* operand : instruction.operands())
        if (auto* expression = dyn_cast<ConstantExpr>(operand)) add_parts(*expression, expressions);
    convertUsersOfConstantsToInstructions(expressions.getArrayRef(), &version_, false, true);

    for (IntToPtrInst* pointer : all_of_type<IntToPtrInst>(version_))
      if (auto* load = dyn_cast<LoadInst>(pointer->getOperand(0)))
        likely_roots_[pointer] = roots_.roots_held_at(address_of(*load));
    for (PtrToIntInst* cast : all_of_type<PtrToIntInst>(version_)) {
      Value* address = host_address(cast->getPointerOperand());
      replace_and_erase(*cast, IRBuilder<>(cast).CreateZExtOrTrunc(address, cast->getType()));
    }
    for (pending_ = accesses_of(version_); !pending_.empty();) place(pending_.pop_back_val());
    for (Instruction* instruction : all_of_type(version_)) finish(*instruction);
    k_.passes.run(version_, "adce");
  }

private:
  static void add_parts(ConstantExpr& expression, SmallSetVector<Constant*, 8>& found) {
    found.insert(&expression);
    for (Value* operand : expression.operands())
      if (auto* inner = dyn_cast<ConstantExpr>(operand)) add_parts(*inner, found);
  }

  void find_variables() {
    const std::uint64_t value_size = k_.request.result_size;
    sizes_[argument(version_, parameter::frames)] = detail::frame_header + k_.result.frame_size;
    if (k_.request.facts.combine) {
      sizes_[argument(version_, parameter::in)] = 2 * value_size;
      sizes_[argument(version_, parameter::out)] = k_.result.gpu.run * value_size;
    }
    if (const std::uint64_t bytes = k_.result.groups.shared_bytes; k_.request.facts.grouped) {
      sizes_[argument(version_, parameter::in)] = bytes;
      shared_ = add_shared_array(*k_.module, std::max<std::uint64_t>(bytes, 1));
    }
    for (AllocaInst* variable : all_of_type<AllocaInst>(version_)) sizes_[variable] = private_size(*variable);
    for (Value* variable : make_first_range(sizes_))
      if (PointerMayBeCaptured(variable, true)) escaped_.push_back({.variable = variable});
  }

  std::optional<home> home_of(Value& source) {
    if (sizes_.contains(&source)) return home{.variable = &source};
    const std::optional<std::uint32_t> root = roots_.root_of(source);
    return root ? std::optional(home{*root}) : std::nullopt;
  }

  /// Adds the homes that `pointer` may lead into. Returns whether those are all.
  bool find_homes(Value* pointer, SmallVectorImpl<home>& homes) {
    bool all = true;
    for (Value* source : sources_of(pointer)) {
      const std::optional<home> found = home_of(*source);
      all &= found.has_value();
      if (found && !is_contained(homes, *found)) homes.push_back(*found);
    }
    return all && !homes.empty();
  }

  Value* word(IRBuilderBase& build, gpu_value::source from, std::uint32_t of) {
    return read_word(build, word_for(k_, {from, of}));
  }

  /// The host's address for the pointer that `base_of` gives.
  Value* origin(IRBuilderBase& build, const home& of) {
    if (!of.variable) return word(build, gpu_value::source::origin, of.root);
    if (of.variable == argument(version_, parameter::frames))
      return read_word(build, detail::frame_address_word);
    return build.getInt64(first_private_address +
                          (std::uint64_t(sizes_.find(of.variable) - sizes_.begin()) << 32));
  }

  bool is_shared(const home& of) const { return shared_ && of.variable == argument(version_, parameter::in); }

  Value* base_of(IRBuilderBase& build, const home& of) const {
    if (is_shared(of)) return shared_;
    return of.variable ? of.variable : read_buffer(build, detail::first_root_buffer + of.root);
  }

  IRBuilder<> builder_after(Value& value) const {
    auto* instruction = dyn_cast<Instruction>(&value);
    if (!instruction || isa<AllocaInst>(value))
      return {&version_.front(), version_.front().getFirstInsertionPt()};
    return {instruction->getParent(), isa<PHINode>(value) ? instruction->getParent()->getFirstInsertionPt()
                                                          : instruction->getIterator()};
  }

  Value* host_address(Value* pointer) {
    SmallVector<home, 2> homes;
    if (!find_homes(pointer, homes) || homes.size() > 1) return distance(pointer, std::nullopt);
    // The accesses need this distance too.
    Value* offset = distance(pointer, homes[0]);
    IRBuilder<> build = builder_after(*pointer);
    if (auto* defined = dyn_cast<Instruction>(offset); defined && !isa<Instruction>(pointer))
      build.SetInsertPoint(defined->getNextNode());
    return build.CreateAdd(origin(build, homes[0]), offset);
  }

  /// `pointer` minus the origin of `from`, as a number.
  Value* distance(Value* pointer, std::optional<home> from) {
    if (const auto known = distances_.find({pointer, from}); known != distances_.end()) return known->second;
    const auto remember = [&](Value* value) { return distances_[{pointer, from}] = value; };
    IRBuilder<> build = builder_after(*pointer);
    if (auto* phi = dyn_cast<PHINode>(pointer)) {
      PHINode* merged = PHINode::Create(number_, phi->getNumIncomingValues(), "", phi->getIterator());
      remember(merged);
      for (unsigned k = 0; k < phi->getNumIncomingValues(); ++k)
        merged->addIncoming(distance(phi->getIncomingValue(k), from), phi->getIncomingBlock(k));
      return merged;
    }
    if (auto* choice = dyn_cast<SelectInst>(pointer)) {
      Value *first = distance(choice->getTrueValue(), from),
            *second = distance(choice->getFalseValue(), from);
      return remember(build.CreateSelect(choice->getCondition(), first, second));
    }
    if (auto* step = dyn_cast<GetElementPtrInst>(pointer)) {
      Value* base = distance(step->getPointerOperand(), from);
      return remember(build.CreateAdd(base, emitGEPOffset(&build, version_.getDataLayout(), step)));
    }
    if (auto* frozen = dyn_cast<FreezeInst>(pointer))
      return remember(build.CreateFreeze(distance(frozen->getOperand(0), from)));
    if (from && home_of(*pointer) == from && !is_end_of_vector(k_, *pointer)) return build.getInt64(0);
    Value* address = address_of_source(build, *pointer);
    return remember(from ? build.CreateSub(address, origin(build, *from)) : address);
  }

  Value* address_of_source(IRBuilderBase& build, Value& source) {
    if (auto* cast = dyn_cast<IntToPtrInst>(&source))
      return build.CreateZExtOrTrunc(cast->getOperand(0), number_);
    if (isa<ConstantPointerNull, UndefValue>(source)) return build.getInt64(0);
    if (const std::optional<unsigned> slot = host_slot(source); slot && isa<GlobalValue>(source))
      return word(build, gpu_value::source::symbol, *slot);
    if (auto* passed = dyn_cast<Argument>(&source);
        passed && passed->getArgNo() >= static_cast<unsigned>(parameter::first_invariant))
      return read_word(build, word_for(k_, passed->getArgNo()));
    if (const std::optional<home> found = home_of(source)) return origin(build, *found);
    if (isa<Argument>(source)) return build.getInt64(0);
    throw beyond_device("a pointer that has no address on the host");
  }

  void note_use(const memory_access& access, const home& of) {
    if (of.variable) return;
    gpu_root& root = roots_[of.root];
    root.read |= access.reads;
    k_.result.gpu.has_atomics |= access.instruction->isAtomic();
    if (!access.writes || root.from == gpu_root::source::constant || root.from == gpu_root::source::literal)
      return;
    root.written = true;
    const auto* store = dyn_cast<StoreInst>(access.instruction);
    root.grain = std::min<std::uint64_t>(
        root.grain,
        store ? commonAlignment(store->getAlign(), MemoryLocation::get(store).Size.getValue()).value() : 1);
  }

  /// A home that is searched counts as read or written, so the fewer the better.
  void add_possible_homes(Value* pointer, SmallVectorImpl<home>& homes) {
    const auto add = [&](const home& one) {
      if (!is_contained(homes, one)) homes.push_back(one);
    };
    bool anywhere = false;
    for (Value* source : sources_of(pointer)) {
      const SmallVector<std::uint32_t> likely = likely_roots_.lookup(source);
      anywhere |= likely.empty() && !home_of(*source);
      for (const std::uint32_t root : likely) add({root});
    }
    if (!anywhere && !homes.empty()) return;
    for (const std::uint32_t root : roots_.all_roots()) add({root});
    for_each(escaped_, add);
  }

  void place(const memory_access& access) {
    Value* pointer = *access.pointer;
    Instruction& instruction = *access.instruction;
    const unsigned operand = access.pointer->getOperandNo();
    SmallVector<home, 2> homes;
    const bool all_known = find_homes(pointer, homes);
    const bool certain = all_known && none_of(homes, [&](const home& one) {
                           return !one.variable && roots_.may_be_left(one.root);
                         });
    if (!all_known) add_possible_homes(pointer, homes);
    for (const home& one : homes) note_use(access, one);
    if (!certain || homes.size() > 1) return search(access, homes, certain);
    Value* offset = distance(pointer, homes[0]);
    IRBuilder<> build(&instruction);
    Value* table = homes[0].variable
                       ? nullptr
                       : table_start(k_, build, homes[0].root, [&] { return origin(build, homes[0]); });
    instruction.setOperand(operand, build.CreatePtrAdd(table ? table : base_of(build, homes[0]), offset));
  }

  /// Picks the home that holds the access. Homes that overlap share their memory on the device too.
  void search(const memory_access& access, ArrayRef<home> homes, bool certain) {
    Instruction& instruction = *access.instruction;
    const unsigned operand = access.pointer->getOperandNo();
    Value* address = host_address(*access.pointer);
    IRBuilder<> build(&instruction);
    Value* size = size_of(build, access);
    Value *found[] = {build.getFalse(), build.getFalse(), build.getFalse()},
          *target[3] = {}; // global, private, shared
    for (const home& one : homes) {
      const bool own = one.variable != nullptr;
      Value* offset = build.CreateSub(address, origin(build, one));
      Value* from_start =
          own ? offset : build.CreateSub(address, word(build, gpu_value::source::begin, one.root));
      Value* bytes =
          own ? build.getInt64(sizes_[one.variable]) : word(build, gpu_value::source::size, one.root);
      Value* holds = build.CreateAnd(build.CreateICmpULT(from_start, bytes),
                                     build.CreateICmpULE(build.CreateAdd(from_start, size), bytes));
      Value* there = build.CreatePtrAdd(base_of(build, one), offset);
      const int space = own + is_shared(one);
      target[space] = target[space] ? build.CreateSelect(holds, there, target[space]) : there;
      found[space] = build.CreateOr(holds, found[space]);
    }
    if (!certain) {
      Value* missed = build.CreateAnd(build.CreateIsNotNull(size), build.CreateNot(build.CreateOr(found)));
      give_up(k_, *insert_rare_branch(missed, &instruction, true), exit_for(instruction));
    }
    const int usual = target[0] ? 0 : target[1] ? 1 : 2;
    instruction.setOperand(operand, target[usual]);
    for (int space = usual + 1; space < 3; ++space)
      if (target[space]) fork(instruction, found[space]).setOperand(operand, target[space]);
  }

  std::int32_t exit_for(const Instruction& access) {
    const detail::exit_point exit{
        k_.where(access),
        "a pointer that the device cannot reach; capture an array, a vector or a span, or use ferry::borrow"};
    std::vector<detail::exit_point>& exits = k_.result.exits;
    const std::size_t position = find(exits, exit) - exits.begin();
    if (position == exits.size()) exits.push_back(exit);
    k_.note("an exit: " + exit.cause, exit.where);
    return static_cast<std::int32_t>(position + 1);
  }

  /// Returns a copy of the instruction that runs in its place where `condition` holds.
  Instruction& fork(Instruction& instruction, Value* condition) {
    Instruction *then = nullptr, *otherwise = nullptr, *copy = instruction.clone();
    SplitBlockAndInsertIfThenElse(condition, instruction.getIterator(), &then, &otherwise);
    if (!instruction.use_empty()) {
      PHINode* merged = PHINode::Create(instruction.getType(), 2, "", instruction.getIterator());
      instruction.replaceAllUsesWith(merged);
      merged->addIncoming(copy, then->getParent());
      merged->addIncoming(&instruction, otherwise->getParent());
    }
    copy->insertBefore(then->getIterator());
    instruction.moveBefore(otherwise->getIterator());
    if (const auto* side =
            find_if(pending_, [&](const memory_access& other) { return other.instruction == &instruction; });
        side != pending_.end()) {
      memory_access other_side = *side;
      other_side.instruction = copy;
      other_side.pointer = &copy->getOperandUse(other_side.pointer->getOperandNo());
      pending_.push_back(other_side);
    }
    return *copy;
  }

  /// Makes an instruction fit the address spaces that it has now, and any target's data layout.
  void finish(Instruction& instruction) {
    constexpr Align widest = Align::Constant<detail::gpu_alignment>();
    if (auto* variable = dyn_cast<AllocaInst>(&instruction)) {
      const auto* list = dyn_cast<ArrayType>(variable->getAllocatedType());
      if (!list || !(list->getElementType()->isIntegerTy(32) || list->getElementType()->isFloatTy())) {
        variable->setAllocatedType(ArrayType::get(Type::getInt8Ty(k_.context), private_size(*variable)));
        variable->setOperand(0, ConstantInt::get(Type::getInt32Ty(k_.context), 1));
      }
      variable->setAlignment(std::min(variable->getAlign(), widest));
    } else if (auto* block = dyn_cast<MemIntrinsic>(&instruction)) {
      SmallVector<Type*, 3> types{block->getRawDest()->getType()};
      block->setDestAlignment(std::min(block->getDestAlign().valueOrOne(), widest));
      if (auto* copy = dyn_cast<MemTransferInst>(block)) {
        types.push_back(copy->getRawSource()->getType());
        copy->setSourceAlignment(std::min(copy->getSourceAlign().valueOrOne(), widest));
      }
      types.push_back(block->getLength()->getType());
      block->setCalledFunction(
          Intrinsic::getOrInsertDeclaration(k_.module.get(), block->getIntrinsicID(), types));
    } else if (isa<LoadInst, StoreInst>(instruction)) {
      setLoadStoreAlignment(&instruction, std::min(getLoadStoreAlignment(&instruction), widest));
      if (getLoadStoreAddressSpace(&instruction) != 0) return;
      if (auto* load = dyn_cast<LoadInst>(&instruction)) load->setAtomic(AtomicOrdering::NotAtomic);
      if (auto* store = dyn_cast<StoreInst>(&instruction)) store->setAtomic(AtomicOrdering::NotAtomic);
    } else if (auto* update = dyn_cast<AtomicRMWInst>(&instruction)) {
      if (update->getPointerAddressSpace() == 0) lowerAtomicRMWInst(update);
    } else if (auto* exchange = dyn_cast<AtomicCmpXchgInst>(&instruction)) {
      if (exchange->getPointerAddressSpace() == 0) lowerAtomicCmpXchgInst(exchange);
    }
  }

  kernel& k_;
  root_table& roots_;
  Function& version_;
  Type* number_;
  MapVector<Value*, std::uint64_t> sizes_; ///< of the private variables
  GlobalVariable* shared_ = nullptr;
  SmallVector<home> escaped_;
  DenseMap<const Value*, SmallVector<std::uint32_t>> likely_roots_; ///< of pointers that are read from memory
  SmallVector<memory_access> pending_;
  std::map<std::pair<Value*, std::optional<home>>, WeakTrackingVH> distances_;
};

} // namespace

void place_accesses(kernel& k, root_table& roots, Function& version) { placer(k, roots, version).run(); }

} // namespace ferry::compiler
