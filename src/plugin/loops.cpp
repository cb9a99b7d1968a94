#include "plugin/loops.hpp"

#include "common/embedded_ir.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <clang/AST/StmtOpenMP.h>

namespace ferry::plugin {
namespace {

using namespace clang;

FunctionDecl* declare_unwind_point(ASTContext& ast) {
  const QualType type = ast.getFunctionType(ast.VoidTy, {ast.BoolTy}, {});
  FunctionDecl* function =
      FunctionDecl::Create(ast, ast.getTranslationUnitDecl(), {}, {}, &ast.Idents.get("__ferry_unwind_point"),
                           type, nullptr, SC_Extern);
  function->setParams(
      ParmVarDecl::Create(ast, function, {}, {}, nullptr, ast.BoolTy, nullptr, SC_None, nullptr));
  function->addAttr(AsmLabelAttr::CreateImplicit(ast, embedded_ir::unwind_point));
  function->setImplicit();
  return function;
}

class marking_visitor final : public DynamicRecursiveASTVisitor {
public:
  marking_visitor(ASTContext& ast, FunctionDecl*& function) : ast_(ast), function_(function) {}

  /// Instantiations are handed over by themselves.
  bool TraverseDecl(Decl* declaration) override {
    return !declaration || declaration->isTemplated() ||
           DynamicRecursiveASTVisitor::TraverseDecl(declaration);
  }

  bool TraverseLambdaExpr(LambdaExpr* lambda) override {
    return lambda->isGenericLambda() || DynamicRecursiveASTVisitor::TraverseLambdaExpr(lambda);
  }

  /// OpenMP relies on the shape of its loops.
  bool dataTraverseStmtPre(Stmt* statement) override { return !isa<OMPExecutableDirective>(statement); }

  bool VisitForStmt(ForStmt* loop) override { return mark(*loop); }
  bool VisitWhileStmt(WhileStmt* loop) override { return mark(*loop); }
  bool VisitDoStmt(DoStmt* loop) override { return mark(*loop); }
  bool VisitCXXForRangeStmt(CXXForRangeStmt* loop) override { return mark(*loop); }

private:
  template <class Loop>
  bool mark(Loop& loop) {
    Stmt* body = loop.getBody();
    const auto* block = dyn_cast_or_null<CompoundStmt>(body);
    const Expr* condition = loop.getCond();
    if (!body || is_marked(block) || (condition && condition->isValueDependent())) return true;

    bool always = !condition;
    if (condition && condition->EvaluateAsBooleanCondition(always, ast_) && !always)
      return true; // do ... while (0)
    const bool idles = always && (isa<NullStmt>(body) || (block && block->body_empty()));
    const SourceLocation place = body->getBeginLoc();
    loop.setBody(
        CompoundStmt::Create(ast_, {unwind_point(idles, place), body}, {}, place, body->getEndLoc()));
    return true;
  }

  /// Instantiations share the statements that depend on nothing.
  bool is_marked(const CompoundStmt* body) const {
    const auto* test = body ? dyn_cast_or_null<IfStmt>(body->body_front()) : nullptr;
    return test && test->isNegatedConsteval() && test->getIfLoc() == body->getBeginLoc();
  }

  /// `if !consteval { unwind_point(idles); }`, so that a constexpr function stays one.
  Stmt* unwind_point(bool idles, SourceLocation place) {
    if (!function_) function_ = declare_unwind_point(ast_);
    Expr* name = DeclRefExpr::Create(ast_, {}, {}, function_, false, place, function_->getType(), VK_LValue);
    Expr* callee = ImplicitCastExpr::Create(ast_, ast_.getPointerType(function_->getType()),
                                            CK_FunctionToPointerDecay, name, nullptr, VK_PRValue, {});
    Stmt* call = CallExpr::Create(ast_, callee, {CXXBoolLiteralExpr::Create(ast_, idles, ast_.BoolTy, place)},
                                  ast_.VoidTy, VK_PRValue, place, {});
    return IfStmt::Create(ast_, place, IfStatementKind::ConstevalNegated, nullptr, nullptr, nullptr, place,
                          place, CompoundStmt::Create(ast_, {call}, {}, place, place));
  }

  ASTContext& ast_;
  FunctionDecl*& function_;
};

} // namespace

void loop_marker::mark(Decl& declaration) {
  ASTContext& ast = declaration.getASTContext();
  if (ast.getLangOpts().CXXExceptions && !ast.getDiagnostics().hasErrorOccurred())
    marking_visitor(ast, function_).TraverseDecl(&declaration);
}

} // namespace ferry::plugin
