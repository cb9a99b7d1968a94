#include "compiler/passes/link.hpp"

#include "common/embedded_ir.hpp"
#include "compiler/ir_tools.hpp"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Linker/Linker.h>

#include <map>

namespace ferry::compiler {
namespace {

constexpr const char* combine_function = "ferry.combine";

std::unique_ptr<Module> checked(kernel& k, Expected<std::unique_ptr<Module>> module) {
  if (!module) throw internal_error("bad bitcode: " + toString(module.takeError()));
  (*module)->setTargetTriple(k.target.machine->getTargetTriple());
  (*module)->setDataLayout(k.target.machine->createDataLayout());
  return std::move(*module);
}

std::unique_ptr<Module> open_module(kernel& k, StringRef bitcode) {
  return checked(k, getLazyBitcodeModule(MemoryBufferRef(bitcode, "ferry"), k.context));
}

class stage_linker {
public:
  explicit stage_linker(kernel& k) : k_(k) {}

  void run() {
    const detail::embedded_module& code = k_.request.code->module;
    k_.module = read_module(k_, {code.bitcode, code.size});
    renumber(*k_.module, code, source_kind::stage);
    if (const detail::stage* combine = k_.request.facts.combine) {
      std::unique_ptr<Module> source = open_module(k_, {combine->module.bitcode, combine->module.size});
      renumber(*source, combine->module, source_kind::combine);
      Function& body = *source->getFunction(embedded_ir::stage_function);
      body.setName(combine_function);
      k_.module->getOrInsertFunction(combine_function, body.getFunctionType());
      link_needed(k_, std::move(source));
    }
    while (link_callees()) {
    }
    declare_captured_functions();
    while (link_callees()) {
    }
  }

private:
  using source_kind = detail::link_record::step::source;

  unsigned slot_of(const void* address) {
    const auto [entry, added] = slots_.try_emplace(address, k_.result.symbols.size());
    if (added) k_.result.symbols.push_back(address);
    return entry->second;
  }

  /// Replaces a module's own symbol numbers by the kernel's, so that one address has one name.
  void renumber(Module& module, const detail::embedded_module& code, source_kind from, unsigned of = 0) {
    std::vector<std::uint32_t>& slots = k_.result.links.steps.emplace_back(from, of).slots;
    for (const void* address : ArrayRef(code.symbols, code.symbol_count)) slots.push_back(slot_of(address));
    SmallVector<std::pair<GlobalValue*, std::string>> renamed;
    for (GlobalValue& symbol : module.global_values())
      if (const std::optional<unsigned> own = host_slot(symbol)) {
        renamed.emplace_back(&symbol,
                             (embedded_ir::host_prefix + Twine(slots[*own]) + "." + host_name(symbol)).str());
        symbol.setName("");
      }
    for (const auto& [symbol, name] : renamed) symbol->setName(name);
    for (Function& body : module)
      if (body.hasFnAttribute(embedded_ir::address_attribute))
        mark_body(body, slots[body.getFnAttributeAsParsedInteger(embedded_ir::address_attribute)]);
  }

  /// What a call through a pointer may well lead to.
  void declare_captured_functions() {
    const auto calls_pointer = [](Function& function) {
      return any_of(all_of_type<CallBase>(function),
                    [](const CallBase* call) { return call->isIndirectCall(); });
    };
    if (none_of(*k_.module, calls_pointer)) return;
    const detail::stage& code = *k_.request.code;
    for (std::uint32_t index = 0; index < code.capture_count; ++index) {
      if (code.captures[index].kind != detail::capture_kind::function) continue;
      const auto* address = std::bit_cast<const void*>(k_.read({index, false, 0, sizeof(void*)}).value_or(0));
      const detail::exported_function found = k_.request.view->find_export(address);
      if (!found.module) continue;
      const unsigned slot = k_.captured_functions.emplace_back(index, slot_of(address)).slot;
      k_.result.links.steps.push_back({source_kind::capture, index, {slot}});
      k_.result.links.bodies.push_back({slot, found.hash, found.index});
      captured_symbol(k_, slot);
    }
  }

  static void mark_body(Function& body, unsigned slot) {
    body.addFnAttr(embedded_ir::address_attribute, std::to_string(slot));
  }

  /// Links one level of callees from other files. Returns whether there were any.
  bool link_callees() {
    for (const Function& body : *k_.module)
      if (body.hasFnAttribute(embedded_ir::address_attribute))
        visited_.insert(body.getFnAttributeAsParsedInteger(embedded_ir::address_attribute));

    MapVector<const detail::embedded_module*, SmallVector<std::pair<unsigned, std::uint64_t>>> wanted;
    for (const Function& callee : *k_.module) {
      const std::optional<unsigned> slot = host_slot(callee);
      if (!slot || callee.doesNotReturn() || !visited_.insert(*slot).second) continue;
      const detail::exported_function found = k_.request.view->find_export(k_.result.symbols[*slot]);
      if (!found.module) {
        k_.result.links.bodiless.push_back(*slot);
        continue;
      }
      k_.result.links.bodies.push_back({*slot, found.hash, found.index});
      wanted[found.module].emplace_back(*slot, found.index);
    }
    for (const auto& [code, functions] : wanted) {
      std::unique_ptr<Module> source = open_module(k_, {code->bitcode, code->size});
      renumber(*source, *code, source_kind::file, functions.front().first);
      for (Function& body : *source)
        if (!body.isDeclaration()) body.setLinkage(GlobalValue::InternalLinkage);
      for (const auto [slot, index] : functions) {
        Function& body = *source->getFunction(embedded_ir::export_prefix + std::to_string(index));
        body.setName("ferry.body." + Twine(slot));
        body.setLinkage(GlobalValue::ExternalLinkage);
        mark_body(body, slot);
        k_.module->getOrInsertFunction(body.getName(), body.getFunctionType());
      }
      link_needed(k_, std::move(source));
    }
    return !wanted.empty();
  }

  kernel& k_;
  std::map<const void*, unsigned> slots_;
  DenseSet<unsigned> visited_;
};

/// An item with no blocks.
Function* declare_item(kernel& k) {
  IRBuilder<> build(k.context);
  SmallVector<Type*> types(static_cast<unsigned>(parameter::first_invariant), build.getInt64Ty());
  for (const parameter pointer : {parameter::frames, parameter::closure, parameter::in, parameter::out})
    types[static_cast<unsigned>(pointer)] = build.getPtrTy();
  Function* item = Function::Create(FunctionType::get(build.getVoidTy(), types, false),
                                    GlobalValue::ExternalLinkage, "item", *k.module);
  const std::uint64_t limit = k.request.facts.small ? detail::small_limit : std::uint64_t(1) << 62;
  const auto bound = [&](parameter which, unsigned axis, std::uint64_t first, std::uint64_t end) {
    argument(*item, which, axis)
        ->addAttr(
            Attribute::get(k.context, Attribute::Range, ConstantRange(APInt(64, first), APInt(64, end))));
  };
  bound(parameter::anchor, 0, 0, limit);
  for (unsigned axis = 0; axis < 3; ++axis) {
    const std::uint64_t fixed = k.request.facts.group_size[axis],
                        groups = limit / std::max<std::uint64_t>(fixed, 1) + 1;
    bound(parameter::z, axis, 0,
          !k.request.facts.grouped ? limit
          : fixed > 0              ? fixed
                                   : detail::max_group_size);
    if (!k.request.facts.grouped) continue;
    bound(parameter::group_z, axis, 0, groups - 1);
    bound(parameter::size_z, axis, 1, detail::max_group_size + 1);
    bound(parameter::count_z, axis, 1, groups);
  }
  return item;
}

void call_stage(kernel& k, BasicBlock* block, StringRef stage, Value* closure,
                ArrayRef<std::uint8_t> folded) {
  Function* item = block->getParent();
  IRBuilder<> build(block);
  SmallVector<Value*, 5> indices{argument(*item, parameter::z), argument(*item, parameter::y),
                                 argument(*item, parameter::x)};
  for (const std::uint8_t extent : folded) {
    if (extent == 0) break;
    Value* joint = indices[2];
    indices[2] = build.CreateUDiv(joint, build.getInt64(extent));
    indices.insert(indices.begin() + 3, build.CreateURem(joint, build.getInt64(extent)));
  }
  const ArrayRef<Value*> own = ArrayRef(indices).take_back(3);
  Value* out = build.CreatePtrAdd(
      argument(*item, parameter::out),
      build.CreateMul(argument(*item, parameter::slot), build.getInt64(k.request.result_size)));
  build.CreateCall(k.module->getFunction(stage),
                   {closure, argument(*item, parameter::in), out, own[0], own[1], own[2]});
  build.CreateRetVoid();
}

Function* wrap_stage(kernel& k, StringRef stage, ArrayRef<std::uint8_t> folded) {
  Function* item = declare_item(k);
  call_stage(k, BasicBlock::Create(k.context, "", item), stage, argument(*item, parameter::closure), folded);
  return item;
}

/// The stage's input is a `group_position`.
Function* wrap_group_stage(kernel& k) {
  Function* item = declare_item(k);
  IRBuilder<> build(BasicBlock::Create(k.context, "", item));
  SmallVector<Value*> position;
  for (const parameter part : {parameter::z, parameter::group_z, parameter::size_z, parameter::count_z})
    for (unsigned axis = 0; axis < 3; ++axis) {
      Value* size = group_extent(k, *item, axis);
      position.push_back(part == parameter::size_z ? size
                         : part == parameter::z && size == build.getInt64(1)
                             ? build.getInt64(0)
                             : static_cast<Value*>(argument(*item, part, axis)));
    }
  Value *input = build.CreateAlloca(ArrayType::get(build.getInt64Ty(), position.size())),
        *zero = build.getInt64(0);
  for (const auto [place, value] : enumerate(position))
    build.CreateStore(value, build.CreateConstGEP1_64(build.getInt64Ty(), input, place));
  build.CreateCall(
      k.module->getFunction(embedded_ir::stage_function),
      {argument(*item, parameter::closure), input, argument(*item, parameter::out), zero, zero, zero});
  build.CreateRetVoid();
  return item;
}

/// One item for both stages of a `joint_closure`, so that they share their captures and their exits. It
/// combines if its `count` parameter is not 0.
Function* wrap_reduction(kernel& k) {
  Function* item = declare_item(k);
  IRBuilder<> build(BasicBlock::Create(k.context, "", item));
  const auto part = [&](StringRef stage, std::size_t offset) {
    BasicBlock* block = BasicBlock::Create(k.context, "", item);
    Value* field = build.CreatePtrAdd(argument(*item, parameter::closure), build.getInt64(offset));
    call_stage(k, block, stage, build.CreateLoad(build.getPtrTy(), field), {});
    return block;
  };
  BasicBlock* map = part(embedded_ir::stage_function, offsetof(detail::joint_closure, map));
  BasicBlock* combine = part(combine_function, offsetof(detail::joint_closure, combine));
  build.CreateCondBr(build.CreateIsNull(argument(*item, parameter::count)), map, combine);
  return item;
}

} // namespace

std::unique_ptr<Module> read_module(kernel& k, StringRef bitcode) {
  return checked(k, parseBitcodeFile(MemoryBufferRef(bitcode, "ferry"), k.context));
}

std::unique_ptr<Module> open_library(kernel& k, library which) {
  return open_module(k, StringRef(bitcode_of(which)));
}

void link_needed(kernel& k, std::unique_ptr<Module> source) {
  if (Linker::linkModules(*k.module, std::move(source), Linker::LinkOnlyNeeded)) k.throw_if_diagnosed();
}

Constant* captured_symbol(kernel& k, unsigned slot) {
  // LLVM takes two names for two addresses, so the function's own name serves if the module has it.
  const std::string name = (embedded_ir::host_prefix + Twine(slot) + ".captured").str();
  for (Function& known : *k.module)
    if (host_slot(known) == slot && known.getName() != name) return &known;
  return cast<Constant>(k.module->getOrInsertFunction(name, Type::getVoidTy(k.context)).getCallee());
}

void link_stage(kernel& k) {
  stage_linker(k).run();
  if (Function* point = k.module->getFunction(embedded_ir::unwind_point))
    point->setOnlyAccessesInaccessibleMemory();
  if (k.request.gpu && k.request.facts.combine) {
    k.item = wrap_reduction(k);
    return;
  }
  k.item = k.request.facts.grouped ? wrap_group_stage(k)
                                   : wrap_stage(k, embedded_ir::stage_function, k.request.facts.folded);
  if (k.request.facts.combine) k.combine = wrap_stage(k, combine_function, {});
}

} // namespace ferry::compiler
