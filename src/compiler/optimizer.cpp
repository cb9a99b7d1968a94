#include "compiler/optimizer.hpp"

#include "compiler/kernel.hpp"

#include <llvm/IR/Verifier.h>
#include <llvm/Passes/PassBuilder.h>

namespace ferry::compiler {
namespace {

PipelineTuningOptions tuning(bool vectorizes) {
  PipelineTuningOptions options;
  options.SLPVectorization = options.LoopVectorization = options.LoopInterleaving = vectorizes;
  return options;
}

} // namespace

struct optimizer::state {
  state(TargetMachine& machine, bool vectorizes) : builder(&machine, tuning(vectorizes)) {
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(call_graphs);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, call_graphs, modules);
  }

  /// Ferry's own passes change the IR without telling the analyses.
  void forget() {
    loops.clear();
    functions.clear();
    call_graphs.clear();
    modules.clear();
  }

  template <class Unit>
  void run(Unit& unit, AnalysisManager<Unit>& analyses, StringRef pipeline) {
    PassManager<Unit> passes;
    if (Error problem = builder.parsePassPipeline(passes, pipeline))
      throw internal_error(toString(std::move(problem)));
    forget();
    passes.run(unit, analyses);
    forget();
  }

  PassBuilder builder;
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager call_graphs;
  ModuleAnalysisManager modules;
};

optimizer::optimizer(TargetMachine& machine, bool verifies, bool vectorizes)
    : state_(std::make_unique<state>(machine, vectorizes)), verifies_(verifies) {}
optimizer::~optimizer() = default;

void optimizer::run(Function& function, StringRef pipeline) {
  std::string problems;
  if (raw_string_ostream report(problems); verifies_ && verifyFunction(function, &report)) {
    report << function;
    throw internal_error("invalid IR before " + pipeline.str() + ": " + problems);
  }
  state_->run(function, state_->functions, pipeline);
}
void optimizer::run(Module& module, StringRef pipeline) { state_->run(module, state_->modules, pipeline); }

FunctionAnalysisManager& optimizer::fresh_analyses() {
  state_->forget();
  return state_->functions;
}

} // namespace ferry::compiler
