#pragma once

#include <llvm/IR/PassManager.h>

#include <memory>

namespace llvm {
class TargetMachine;
}

namespace ferry::compiler {

/// Runs LLVM's passes, named as for `opt -passes=`.
class optimizer {
public:
  /// With `verifies`, each function is checked first, which finds the pass of Ferry's that broke it.
  optimizer(llvm::TargetMachine& machine, bool verifies, bool vectorizes = true);
  ~optimizer();

  void run(llvm::Function& function, llvm::StringRef pipeline);
  void run(llvm::Module& module, llvm::StringRef pipeline);

  /// Analyses of the code as it is now. They last until the next call of any member.
  llvm::FunctionAnalysisManager& fresh_analyses();

private:
  struct state;
  std::unique_ptr<state> state_;
  bool verifies_;
};

} // namespace ferry::compiler
