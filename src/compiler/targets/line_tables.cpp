#include "compiler/targets/line_tables.hpp"

#include "compiler/ir_tools.hpp"

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>

namespace ferry::compiler {
namespace {

class table_writer {
public:
  explicit table_writer(Module& module) : debug_(module), nowhere_(debug_.createFile("ferry", "")) {
    debug_.createCompileUnit(dwarf::DW_LANG_C_plus_plus_14, nowhere_, "ferry", true, "", 0);
  }
  ~table_writer() { debug_.finalize(); }

  /// gdb stops only at the first copy of a line in each scope, so each block is an inlined call of its own.
  void write(Function& function, StringRef name,
             const DenseMap<const Instruction*, const DILocation*>& lines) {
    function.setSubprogram(declare(name, nowhere_, 0));
    for (BasicBlock& block : function) {
      DILocation* outer = DILocation::getDistinct(function.getContext(), 0, 0, function.getSubprogram());
      for (Instruction& instruction : block)
        instruction.setDebugLoc(within(outer, lines.lookup(&instruction)));
    }
  }

private:
  DISubprogram* declare(StringRef name, DIFile* file, unsigned line) {
    return debug_.createFunction(file, name, "", file, line, debug_.createSubroutineType({}), line,
                                 DINode::FlagZero,
                                 DISubprogram::SPFlagDefinition | DISubprogram::SPFlagOptimized);
  }

  DILocation* within(DILocation* outer, const DILocation* line) {
    if (!line) return outer;
    const DISubprogram* old = line->getScope()->getSubprogram();
    DISubprogram*& scope = scopes_[old];
    if (!scope) scope = declare(old->getName(), old->getFile(), old->getLine());
    DISubprogram* own = scope;
    return DILocation::get(outer->getContext(), line->getLine(), 0, own, within(outer, line->getInlinedAt()));
  }

  DIBuilder debug_;
  DIFile* nowhere_;
  DenseMap<const DISubprogram*, DISubprogram*> scopes_;
};

} // namespace

// Copying and widening leave lines whose scopes belong to other functions, so the tables are made anew.
bool settle_line_tables(Module& module, StringRef kernel_name) {
  const bool wanted = !module.debug_compile_units().empty();
  DenseMap<const Instruction*, const DILocation*> lines;
  for (const Function& function : module)
    for (const Instruction& instruction : instructions(function))
      if (wanted && instruction.getDebugLoc()) lines[&instruction] = instruction.getDebugLoc().get();
  StripDebugInfo(module);
  if (lines.empty()) return false;

  table_writer tables(module);
  for (Function& function : module)
    if (!function.isDeclaration())
      tables.write(function,
                   function.getName().starts_with("ferry_") ? "kernel at " + kernel_name.str()
                                                            : function.getName().str(),
                   lines);
  return true;
}

} // namespace ferry::compiler
