#pragma once

#include <clang/AST/ASTContext.h>

namespace ferry::plugin {

/// Starts each loop body with a call of `embedded_ir::unwind_point`, which may throw. Clang then emits the
/// destructors that an item must run if it is stopped there; no later pass could find them. The IR half takes
/// the calls out of the host's code again.
class loop_marker {
public:
  void mark(clang::Decl& declaration);

private:
  clang::FunctionDecl* function_ = nullptr;
};

} // namespace ferry::plugin
