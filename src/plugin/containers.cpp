#include "plugin/containers.hpp"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/RecordLayout.h>

namespace ferry::plugin {
namespace {

using namespace clang;

/// The offset of the first member, at any depth, that has one of `names`.
std::optional<std::uint64_t> find_member(const CXXRecordDecl& record, ArrayRef<StringRef> names) {
  std::optional<std::uint64_t> found;
  for_each_member(record, [&](QualType type, StringRef name, std::uint64_t offset) {
    if (found) return;
    if (llvm::is_contained(names, name))
      found = offset;
    else if (const CXXRecordDecl* inner = type->getAsCXXRecordDecl())
      if (auto within = find_member(*inner, names)) found = offset + *within;
  });
  return found;
}

} // namespace

std::uint64_t size_of(const ASTContext& ast, QualType type) {
  if (type->isIncompleteType() || type->isFunctionType() || !type->isConstantSizeType()) return 0;
  return ast.getTypeSizeInChars(type).getQuantity();
}

void for_each_member(const CXXRecordDecl& record,
                     llvm::function_ref<void(QualType, StringRef, std::uint64_t)> visit) {
  if (!record.hasDefinition() || record.isUnion() || record.isInvalidDecl()) return;
  const ASTContext& ast = record.getASTContext();
  const ASTRecordLayout& layout = ast.getASTRecordLayout(&record);
  for (const CXXBaseSpecifier& base : record.bases())
    if (!base.isVirtual())
      visit(base.getType(), "",
            layout.getBaseClassOffset(base.getType()->getAsCXXRecordDecl()).getQuantity());
  for (const FieldDecl* field : record.fields()) {
    if (field->isBitField()) continue;
    StringRef name = field->getName();
    if (record.isLambda()) {
      const LambdaCapture* capture = record.getCapture(field->getFieldIndex());
      name = capture->capturesThis()       ? "this"
             : capture->capturesVariable() ? capture->getCapturedVar()->getName()
                                           : "";
    }
    visit(field->getType(), name, layout.getFieldOffset(field->getFieldIndex()) / 8);
  }
}

std::optional<container> as_container(const CXXRecordDecl& record) {
  const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(&record);
  if (!instance || !record.isInStdNamespace() || !record.hasDefinition()) return {};
  const StringRef name = record.getName();
  if (name != "vector" && name != "span" && name != "array") return {};

  const TemplateArgumentList& arguments = instance->getTemplateArgs();
  const QualType element = arguments[0].getAsType();
  container found{name, "fixed", 0, size_of(record.getASTContext(), element), 0};
  if (name == "vector")
    found.form = element->isBooleanType() ? "bits" : "range";
  else if (arguments[1].getAsIntegral().isAllOnes()) // std::dynamic_extent
    found.form = "counted";
  else
    found.fixed_length = arguments[1].getAsIntegral().getZExtValue();
  if (name == "array") return found;

  const auto offset = find_member(record, {"_M_start", "_M_ptr"});
  if (!offset || found.element_size == 0) return {};
  found.offset = *offset;
  return found;
}

} // namespace ferry::plugin
