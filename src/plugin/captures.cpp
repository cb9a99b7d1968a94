#include "plugin/captures.hpp"

#include "plugin/containers.hpp"

#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>
#include <ferry/detail/stage.hpp>

namespace ferry::plugin {
namespace {

using namespace clang;
using detail::capture_kind;

// What lies past these limits is still reached in place, but the compiler knows less about it.
constexpr unsigned max_captures = 512;
constexpr unsigned max_reference_depth = 5;
constexpr std::uint64_t max_array_members = 32;

bool is_lambda(QualType type) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  return record && record->isLambda();
}

const ClassTemplateSpecializationDecl* as_ferry_type(const CXXRecordDecl& record, StringRef name) {
  const auto* scope = dyn_cast<NamespaceDecl>(record.getDeclContext());
  if (!scope || scope->getName() != "ferry" || record.getName() != name) return nullptr;
  return dyn_cast<ClassTemplateSpecializationDecl>(&record);
}

class capture_lister {
public:
  capture_lister(const ASTContext& ast, llvm::raw_ostream& out) : ast_(ast), out_(out) {}

  struct place {
    std::string name;
    unsigned parent = 0;
    std::uint64_t offset = 0;
    unsigned depth = 0;
  };

  void add_object(capture_kind kind, QualType type, const place& at) {
    const std::uint64_t size = size_of(ast_, type);
    // A global's references are not followed: it may not be initialized yet.
    if (size == 0 || at.depth > max_reference_depth || in_global_) return;
    in_global_ = kind == capture_kind::global;
    const unsigned index = add(kind, at, size, 1, is_lambda(type));
    visit(type, {at.name == "this" ? "" : at.name, index, 0, at.depth + 1});
  }

  unsigned count() const { return count_; }

private:
  unsigned add(capture_kind kind, const place& at, std::uint64_t size, std::uint64_t count,
               bool lambda = false) {
    out_ << '\n'
         << static_cast<unsigned>(kind) << ' ' << at.parent << ' ' << at.offset << ' ' << size << ' ' << count
         << ' ' << int(lambda) << ' ' << at.name;
    return count_++;
  }

  void visit(QualType type, const place& at) {
    if (count_ >= max_captures) return;
    if (!in_global_ && (type->isFunctionPointerType() || type->isFunctionReferenceType()))
      add(capture_kind::function, at, sizeof(void*), 1);
    else if (type->isReferenceType())
      add_object(capture_kind::reference, type->getPointeeType(), at);
    else if (const ConstantArrayType* list = ast_.getAsConstantArrayType(type))
      visit_elements(*list, at);
    else if (const CXXRecordDecl* record = type->getAsCXXRecordDecl())
      visit_record(*record, type, at);
  }

  void visit_elements(const ConstantArrayType& list, const place& at) {
    if (list.getZExtSize() > max_array_members) return;
    const QualType element = list.getElementType();
    for (std::uint64_t k = 0; k < list.getZExtSize(); ++k)
      visit(element, {at.name + "[" + std::to_string(k) + "]", at.parent,
                      at.offset + k * size_of(ast_, element), at.depth});
  }

  void visit_record(const CXXRecordDecl& record, QualType type, const place& at) {
    const std::optional<container> standard = as_container(record);
    if (const auto* array = as_ferry_type(record, "array")) {
      const TemplateArgumentList& arguments = array->getTemplateArgs();
      add(capture_kind::array, at, size_of(ast_, arguments[0].getAsType()),
          arguments[1].getAsIntegral().getZExtValue());
    } else if (as_ferry_type(record, "constant")) {
      add(capture_kind::constant, at, size_of(ast_, type), 1);
    } else if (const auto* view = dyn_cast<ClassTemplateSpecializationDecl>(&record);
               view && record.isInStdNamespace() && record.getName() == "basic_string_view") {
      add(capture_kind::text, {at.name, at.parent, at.offset + sizeof(std::size_t)},
          size_of(ast_, view->getTemplateArgs()[0].getAsType()), 0);
    } else if (standard && standard->name != "array") {
      const place first{at.name, at.parent, at.offset + standard->offset};
      // The last word of a vector<bool> may be partly used, so its end is taken from its capacity.
      if (standard->name == "vector")
        add(capture_kind::vector, first, standard->element_size, standard->form == "bits" ? 4 : 1);
      else if (standard->form != "fixed" || standard->fixed_length > 0)
        add(capture_kind::span, first, standard->element_size, standard->fixed_length);
    } else {
      for_each_member(record, [&](QualType member, StringRef name, std::uint64_t offset) {
        place inner{at.name, at.parent, at.offset + offset, at.depth};
        if (record.isLambda() || inner.name.empty())
          inner.name = name;
        else if (!name.empty() && !name.starts_with("_"))
          inner.name += "." + name.str();
        if (record.isLambda() && name == "this" && member->isPointerType())
          add_object(capture_kind::reference, member->getPointeeType(), inner);
        else
          visit(member, name == "this" ? place{"", at.parent, inner.offset, at.depth} : inner);
      });
    }
  }

  const ASTContext& ast_;
  llvm::raw_ostream& out_;
  unsigned count_ = 0;
  bool in_global_ = false;
};

} // namespace

std::string describe_captures(const ASTContext& ast, QualType closure) {
  std::string text;
  llvm::raw_string_ostream out(text);
  const CXXRecordDecl* record = closure->getAsCXXRecordDecl();
  const PresumedLoc where =
      record ? ast.getSourceManager().getPresumedLoc(record->getLocation()) : PresumedLoc();
  if (where.isValid() && record->isLambda())
    out << StringRef(where.getFilename()).split('\n').first << ':' << where.getLine();
  else
    out << closure.getUnqualifiedType().getAsString(ast.getPrintingPolicy());
  capture_lister(ast, out).add_object(capture_kind::closure, closure, {});
  return text;
}

std::string describe_global(const VarDecl& variable) {
  std::string text;
  llvm::raw_string_ostream out(text);
  capture_lister lister(variable.getASTContext(), out);
  lister.add_object(capture_kind::global, variable.getType(), {variable.getNameAsString()});
  return lister.count() > 1 ? text : "";
}

} // namespace ferry::plugin
