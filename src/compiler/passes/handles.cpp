#include "compiler/passes/handles.hpp"

#include "compiler/ir_tools.hpp"
#include "compiler/passes/loops.hpp"
#include "compiler/passes/reach.hpp"

#include <llvm/Analysis/ValueTracking.h>

namespace ferry::compiler {
namespace {

/// Whether `pointer` was read from memory that the closure or a global leads to.
bool is_captured(const Value* pointer, unsigned depth = 0) {
  SmallVector<const Value*> sources;
  getUnderlyingObjects(pointer, sources);
  return depth < 8 && all_of(
                          sources,
                          [&](const Value* source) {
                            if (const auto* load = dyn_cast<LoadInst>(source))
                              return is_captured(load->getPointerOperand(), depth + 1);
                            if (calls(*source, "ferry_retain"))
                              return is_captured(cast<CallBase>(source)->getArgOperand(0), depth + 1);
                            return isa<Argument, Constant>(source);
                          });
}

} // namespace

void borrow_handles(kernel& k) {
  if (none_of(instructions(*k.item), [](const Instruction& call) { return calls(call, "ferry_retain"); }))
    return;
  simplify_loops(k, *k.item); // a loop over a handle's axes would keep it in memory

  SmallVector<CallInst*> retains, releases;
  for (CallInst* call : all_of_type<CallInst>(*k.item)) {
    if (calls(*call, "ferry_retain")) retains.push_back(call);
    if (calls(*call, "ferry_release")) releases.push_back(call);
  }
  if (!all_of(retains, [](CallInst* retain) { return is_captured(retain->getArgOperand(0)); })) return;

  // The counts cancel if the copies go nowhere but to releases, and nothing else is released.
  const SmallVector<const Value*> sources(retains.begin(), retains.end());
  const auto copies = dependents(sources);
  for (const Value* use : copies)
    if (!isa<PHINode, SelectInst>(use) && !calls(*use, "ferry_retain") && !calls(*use, "ferry_release") &&
        !is_reach(*use))
      return;
  for (CallInst* release : releases) {
    SmallVector<const Value*> released;
    getUnderlyingObjects(release->getArgOperand(0), released);
    if (!all_of(released,
                [](const Value* owner) { return isa<ConstantData>(owner) || calls(*owner, "ferry_retain"); }))
      return;
  }
  for (CallInst* release : releases) release->eraseFromParent();
  for (CallInst* retain : retains) replace_and_erase(*retain, retain->getArgOperand(0));
}

} // namespace ferry::compiler
