#include "plugin/globals.hpp"

#include "plugin/annotations.hpp"
#include "plugin/captures.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/Support/SaveAndRestore.h>

namespace ferry::plugin {
namespace {

using namespace clang;

class global_finder final : public DynamicRecursiveASTVisitor {
public:
  explicit global_finder(ASTContext& ast) : ast_(ast) {}

  /// Instantiations are handed over by themselves.
  bool TraverseDecl(Decl* declaration) override {
    if (!declaration || declaration->isTemplated()) return true;
    auto* function = dyn_cast<FunctionDecl>(declaration);
    const llvm::SaveAndRestore inside(function_, function ? function : function_);
    return DynamicRecursiveASTVisitor::TraverseDecl(declaration);
  }

  bool TraverseLambdaExpr(LambdaExpr* lambda) override {
    if (lambda->isGenericLambda()) return true;
    const llvm::SaveAndRestore<FunctionDecl*> inside(function_, lambda->getCallOperator());
    return DynamicRecursiveASTVisitor::TraverseLambdaExpr(lambda);
  }

  bool VisitDeclRefExpr(DeclRefExpr* name) override {
    return note(*name, name->getDecl(), name->isNonOdrUse());
  }
  bool VisitMemberExpr(MemberExpr* name) override {
    return note(*name, name->getMemberDecl(), name->isNonOdrUse());
  }

private:
  bool note(Expr& name, const ValueDecl* named, NonOdrUseReason unused) {
    const auto* variable = dyn_cast<VarDecl>(named);
    if (!function_ || unused || !variable || variable->getStorageDuration() != SD_Static ||
        variable->getType()->isReferenceType() || !seen_.insert({function_, variable}).second)
      return true;
    const std::string description = describe_global(*variable);
    if (description.empty()) return true;
    Expr* address = ConstantExpr::Create(
        ast_,
        UnaryOperator::Create(ast_, &name, UO_AddrOf, ast_.getPointerType(name.getType()), VK_PRValue,
                              OK_Ordinary, name.getExprLoc(), false, {}),
        APValue(variable, CharUnits::Zero(), APValue::NoLValuePath()));
    function_->addAttr(AnnotateAttr::CreateImplicit(ast_, global_annotation + description, &address, 1));
    return true;
  }

  ASTContext& ast_;
  FunctionDecl* function_ = nullptr;
  llvm::DenseSet<std::pair<const FunctionDecl*, const VarDecl*>> seen_;
};

} // namespace

void annotate_globals(Decl& declaration) {
  ASTContext& ast = declaration.getASTContext();
  if (!ast.getSourceManager().isInSystemHeader(declaration.getLocation()) &&
      !ast.getDiagnostics().hasErrorOccurred())
    global_finder(ast).TraverseDecl(&declaration);
}

} // namespace ferry::plugin
