#include "compiler/kernel.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>

namespace ferry::compiler {

kernel::kernel(const compile_request& asked, compile_result& answer)
    : request(asked), result(answer), target(asked.target, asked.processor, asked.portable),
      passes(*target.machine, asked.keep_ir) {
  result.target = target.set;
  result.specialized = asked.specialized;
  result.rival = asked.rival;
  if (asked.code) result.name = asked.code->name;
  context.setDiscardValueNames(!asked.keep_ir);
  // Without a handler, an error would end the process.
  context.setDiagnosticHandlerCallBack(
      [](const DiagnosticInfo* diagnostic, void* text) {
        raw_string_ostream out(*static_cast<std::string*>(text));
        DiagnosticPrinterRawOStream printer(out);
        if (diagnostic->getSeverity() == DS_Error) diagnostic->print(printer);
      },
      &diagnosed_, /*RespectFilters=*/true);
}

void kernel::throw_if_diagnosed() const {
  if (!diagnosed_.empty()) throw internal_error(diagnosed_);
}

std::string kernel::where(const Instruction& instruction) const {
  const DILocation* location = instruction.getDebugLoc().get();
  while (location && location->getFilename().starts_with("/usr/") && location->getInlinedAt())
    location = location->getInlinedAt();
  if (!location || location->getLine() == 0) return request.code->name;
  return (location->getFilename() + ":" + Twine(location->getLine())).str();
}

void kernel::note(const Twine& text, std::string place) {
  detail::remark added{std::move(place), text.str()};
  if (!is_contained(result.notes, added))
    result.notes.insert(added.where.empty() ? result.notes.begin() : result.notes.end(), added);
}

} // namespace ferry::compiler
