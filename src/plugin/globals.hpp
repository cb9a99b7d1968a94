#pragma once

#include <clang/AST/ASTContext.h>

namespace ferry::plugin {

/// Gives each function in `declaration` a `global_annotation` for each global that it names and that holds
/// arrays or containers. The variable itself cannot carry one, since it may be defined in another file.
void annotate_globals(clang::Decl& declaration);

} // namespace ferry::plugin
