#include "compiler/simd/fold.hpp"

#include "compiler/ir_tools.hpp"
#include "compiler/passes/exits.hpp"
#include "compiler/passes/scalars.hpp"
#include "compiler/simd/lower_vectors.hpp"
#include "compiler/simd/widen.hpp"

namespace ferry::compiler {
namespace {

constexpr unsigned max_operation_size = 80; ///< instructions; a larger one has little to gain

Function* widen_operation(kernel& k, unsigned lanes) {
  Function& operation = *k.combine;
  if (operation.getInstructionCount() > max_operation_size || any_of(instructions(operation), needs_host) ||
      !k.passes.fresh_analyses().getResult<LoopAnalysis>(operation).empty())
    return nullptr;
  split_short_vectors(k, operation);
  prepared_item prepared = prepare_for_widening(k, operation);
  if (!prepared.obstacle.empty()) return nullptr;
  Function* wide = widen(k, analyzed_item(operation, std::move(prepared)), lanes, false, "combine");
  lower_vectors(k, *wide, false);
  return wide;
}

Value* new_buffer(IRBuilder<>& build, std::uint64_t bytes) {
  AllocaInst* buffer = build.CreateAlloca(ArrayType::get(build.getInt8Ty(), bytes));
  buffer->setAlignment(Align(64));
  return buffer;
}

Function* define_fold(kernel& k, Function& combine, unsigned lanes, unsigned vectors) {
  IRBuilder<> build(k.context);
  Function* fold =
      Function::Create(FunctionType::get(build.getVoidTy(), {build.getPtrTy(), build.getPtrTy()}, false),
                       GlobalValue::InternalLinkage, "fold", *k.module);
  build.SetInsertPoint(BasicBlock::Create(k.context, "", fold));
  const std::uint64_t vector_bytes = lanes * k.request.result_size;
  SmallVector<Value*> arguments;
  for (const Argument& unused : combine.args()) arguments.push_back(Constant::getNullValue(unused.getType()));
  const auto pass = [&](parameter which, Value* value) { arguments[static_cast<unsigned>(which)] = value; };

  Value* in = fold->getArg(0);
  pass(parameter::closure, in); // any address will do, since the operation has no state
  for (unsigned results = vectors / 2; results > 0; results /= 2) {
    Value* out = results == 1 ? fold->getArg(1) : new_buffer(build, results * vector_bytes);
    pass(parameter::in, in);
    for (std::uint64_t position = 0; position < results; ++position) {
      pass(parameter::x, build.getInt64(position * lanes));
      pass(parameter::out, build.CreatePtrAdd(out, build.getInt64(position * vector_bytes)));
      build.CreateCall(&combine, arguments);
    }
    in = out;
  }
  build.CreateRetVoid();
  for (CallInst* call : all_of_type<CallInst>(*fold)) inline_call(*call);
  k.passes.run(*fold, "instsimplify,sroa,simplifycfg");
  return fold;
}

} // namespace

Function* fold_step(kernel& k, Function*& step, unsigned lanes, unsigned vectors) {
  Function* combine = widen_operation(k, lanes);
  if (!combine) return nullptr;
  Function* fold = define_fold(k, *combine, lanes, vectors);

  Function* both = sibling_of(*step, "folding_step");
  IRBuilder<> build(BasicBlock::Create(k.context, "", both));
  SmallVector<Value*> arguments(make_pointer_range(both->args()));
  Value* values = arguments[static_cast<unsigned>(parameter::out)] =
      new_buffer(build, vectors * lanes * k.request.result_size);
  CallInst* calls[] = {build.CreateCall(step, arguments),
                       build.CreateCall(fold, {values, argument(*both, parameter::out)})};
  build.CreateRetVoid();
  for (CallInst* call : calls) inline_call(*call);
  step = both;
  return fold;
}

} // namespace ferry::compiler
