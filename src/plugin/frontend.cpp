// The AST half of the plugin: annotates stages with their captures, and container accessors with their
// bounds.
#include "plugin/annotations.hpp"
#include "plugin/captures.hpp"
#include "plugin/containers.hpp"
#include "plugin/globals.hpp"
#include "plugin/loops.hpp"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Attr.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

namespace ferry::plugin {
namespace {

using namespace clang;

bool has_annotation(const FunctionDecl& function, StringRef prefix) {
  return llvm::any_of(function.specific_attrs<AnnotateAttr>(),
                      [&](const AnnotateAttr* note) { return note->getAnnotation().starts_with(prefix); });
}

void annotate(FunctionDecl& function, StringRef prefix, const std::string& text) {
  if (!has_annotation(function, prefix))
    function.addAttr(AnnotateAttr::CreateImplicit(function.getASTContext(), prefix.str() + text, nullptr, 0));
}

void annotate_accessor(CXXMethodDecl& method) {
  const bool indexed = method.getOverloadedOperator() == OO_Subscript;
  const IdentifierInfo* name = method.getIdentifier();
  if (!indexed && !(name && (name->isStr("front") || name->isStr("back")))) return;
  if (const auto found = as_container(*method.getParent()))
    annotate(method, container_annotation,
             (indexed ? "index " : "end ") + found->form.str() + " " + std::to_string(found->offset) + " " +
                 std::to_string(found->form == "fixed" ? found->fixed_length : found->element_size));
}

/// Sema hands over each instantiated function as a top-level declaration, before code generation sees it.
class annotator : public ASTConsumer {
public:
  bool HandleTopLevelDecl(DeclGroupRef group) override {
    for (Decl* declaration : group) {
      annotate_globals(*declaration);
      loops_.mark(*declaration);
      auto* function = dyn_cast<FunctionDecl>(declaration);
      if (!function || function->isDependentContext() || function->isInvalidDecl()) continue;
      if (auto* method = dyn_cast<CXXMethodDecl>(function))
        annotate_accessor(*method);
      else if (has_annotation(*function, stage_annotation))
        annotate(*function, captures_annotation,
                 describe_captures(function->getASTContext(),
                                   function->getParamDecl(0)->getType().getNonReferenceType()));
    }
    return true;
  }

private:
  loop_marker loops_;
};

class action : public PluginASTAction {
public:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance& compiler, StringRef) override {
    // Errors name source lines even without -g. This level adds nothing to the object file.
    CodeGenOptions& options = compiler.getCodeGenOpts();
    if (options.getDebugInfo() == llvm::codegenoptions::NoDebugInfo)
      options.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
    return std::make_unique<annotator>();
  }

  bool ParseArgs(const CompilerInstance&, const std::vector<std::string>&) override { return true; }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

const FrontendPluginRegistry::Add<action> registration("ferry", "describes Ferry kernels");

} // namespace
} // namespace ferry::plugin
