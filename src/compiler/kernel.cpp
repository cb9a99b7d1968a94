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

Value* group_extent(const kernel& k, const Function& item, unsigned axis) {
  const std::uint64_t fixed = int(axis) < 3 - k.request.facts.rank ? 1 : k.request.facts.group_size[axis];
  Argument* passed = argument(item, parameter::size_z, axis);
  return fixed > 0 ? static_cast<Value*>(ConstantInt::get(passed->getType(), fixed)) : passed;
}

Constant* sample_of_parameter(const kernel& k, const Argument& passed) {
  constexpr auto first_group = static_cast<unsigned>(parameter::group_z),
                 first_invariant = static_cast<unsigned>(parameter::first_invariant);
  const unsigned position = passed.getArgNo();
  if (position < first_group) return nullptr;
  if (position >= first_invariant + k.invariants.size())
    return k.kept_samples[position - first_invariant - k.invariants.size()];
  if (position >= first_invariant) return k.invariants[position - first_invariant].sample;
  const auto [kind, axis] = std::div(int(position - first_group), 3);
  const index_t size = k.request.group_size[axis], count = k.request.extents[axis] / size;
  return ConstantInt::get(passed.getType(), std::array{(count - 1) / 2, size, count}[kind]);
}

} // namespace ferry::compiler
