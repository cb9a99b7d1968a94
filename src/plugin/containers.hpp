#pragma once

#include <clang/AST/ASTContext.h>

#include <cstdint>
#include <optional>

namespace ferry::plugin {

/// Where a standard container keeps its bounds. See `embedded_ir::container_attribute` for the forms.
struct container {
  llvm::StringRef name;
  llvm::StringRef form;
  std::uint64_t offset;
  std::uint64_t element_size;
  std::uint64_t fixed_length;
};

/// Describes `record` if it is a std::vector, std::span or std::array.
std::optional<container> as_container(const clang::CXXRecordDecl& record);

/// Calls `visit(type, name, offset)` for each non-virtual base and each member that is no bit-field.
void for_each_member(const clang::CXXRecordDecl& record,
                     llvm::function_ref<void(clang::QualType, llvm::StringRef, std::uint64_t)> visit);

/// The size in bytes, or 0 for a type that has none.
std::uint64_t size_of(const clang::ASTContext& ast, clang::QualType type);

} // namespace ferry::plugin
