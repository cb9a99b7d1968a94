#pragma once

#include <clang/AST/ASTContext.h>

#include <string>

namespace ferry::plugin {

/// Lists the memory that a callable of type `closure` holds or refers to, in the format of
/// `captures_annotation`. Only the AST knows which pointers are arrays, vectors and references.
std::string describe_captures(const clang::ASTContext& ast, clang::QualType closure);

/// The same for a global, without what it only refers to. Empty if it holds no array or container.
std::string describe_global(const clang::VarDecl& variable);

} // namespace ferry::plugin
