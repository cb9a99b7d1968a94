#include "compiler/gpu/inputs.hpp"

#include "compiler/gpu/portable_ir.hpp"

#include <map>

namespace ferry::compiler {
namespace {

constexpr const char *word_function = "ferry_word", *buffer_function = "ferry_buffer",
                     *tables_function = "ferry_constant_buffer";
constexpr std::size_t word_bytes = 8, buffer_bytes = 16;
constexpr auto first_invariant = static_cast<unsigned>(parameter::first_invariant);

Value* ask(IRBuilderBase& build, const char* name, Type* type, std::uint32_t number) {
  auto* source = cast<Function>(
      build.GetInsertBlock()->getModule()->getOrInsertFunction(name, type, build.getInt32Ty()).getCallee());
  source->setDoesNotAccessMemory();
  source->setDoesNotThrow();
  source->setWillReturn();
  source->setSpeculatable();
  return build.CreateCall(source, build.getInt32(number));
}

/// The calls of `name` in `entry`, by what they ask for.
std::map<std::uint32_t, SmallVector<CallBase*>> requests(Function& entry, const char* name) {
  std::map<std::uint32_t, SmallVector<CallBase*>> found;
  for (CallBase* call : calls_of(*entry.getParent(), name))
    if (call->getFunction() == &entry)
      found[cast<ConstantInt>(call->getArgOperand(0))->getZExtValue()].push_back(call);
  return found;
}

/// What the variant's guards say that a word is a multiple of.
std::uint64_t known_factor(const detail::gpu_code& code, std::uint32_t word) {
  std::uint64_t factor = 1;
  for (const auto& [guarded, of] : code.multiples)
    if (code.aligned && guarded == word) factor = std::max<std::uint64_t>(factor, of);
  return factor;
}

bool is_aligned(kernel& k, std::uint32_t buffer) {
  if (buffer < detail::first_root_buffer) return buffer == detail::tables_buffer;
  const std::uint32_t root = buffer - detail::first_root_buffer;
  const detail::gpu_code& code = k.result.gpu;
  if (code.roots[root].from == gpu_root::source::result) return true;
  const auto origin = find(code.values, gpu_value{gpu_value::source::origin, root});
  return origin != code.values.end() &&
         known_factor(code, detail::first_value_word + (origin - code.values.begin())) >=
             detail::gpu_alignment;
}

} // namespace

std::uint32_t word_for(kernel& k, const gpu_value& value) {
  std::vector<gpu_value>& values = k.result.gpu.values;
  const auto position = static_cast<std::size_t>(find(values, value) - values.begin());
  if (position == values.size()) values.push_back(value);
  return detail::first_value_word + position;
}

std::uint32_t word_for(kernel& k, unsigned position) {
  if (position < first_invariant) return word_for(k, {gpu_value::source::closure});
  const invariant& wanted = k.invariants[position - first_invariant];
  const std::uint32_t holder =
      wanted.global.empty() ? word_for(k, wanted.holder)
                            : word_for(k, {gpu_value::source::symbol, host_slot(wanted.global).value_or(0)});
  const auto size = static_cast<std::uint32_t>(k.module->getDataLayout().getTypeStoreSize(wanted.type));
  return word_for(k, {gpu_value::source::field, holder, wanted.offset, size});
}

std::uint64_t sample_of(kernel& k, unsigned position) {
  return position < first_invariant ? k.request.extents[2]
                                    : k.invariants[position - first_invariant].sample_bits;
}

Value* read_word(IRBuilderBase& build, std::uint32_t word) {
  return ask(build, word_function, build.getInt64Ty(), word);
}

Value* read_buffer(IRBuilderBase& build, std::uint32_t buffer) {
  return buffer == detail::tables_buffer ? ask(build, tables_function, build.getPtrTy(constant_space), buffer)
                                         : ask(build, buffer_function, build.getPtrTy(global_space), buffer);
}

void read_invariants(kernel& k, Function& version) {
  IRBuilder<> build(&version.front(), version.front().getFirstNonPHIOrDbgOrAlloca());
  for (Argument& passed : drop_begin(version.args(), first_invariant)) {
    Type* type = passed.getType();
    if (passed.use_empty() || type->isPointerTy()) continue;
    Value* bits = read_word(build, word_for(k, passed.getArgNo()));
    if (passed.hasAttribute(Attribute::Range)) bits = build.CreateAnd(bits, detail::small_limit - 1);
    passed.replaceAllUsesWith(
        build.CreateBitCast(build.CreateTrunc(bits, build.getIntNTy(type->getPrimitiveSizeInBits())), type));
  }
}

void make_parameters(kernel& k, Function& entry, detail::gpu_entry& listed) {
  auto buffers = requests(entry, buffer_function);
  buffers.merge(requests(entry, tables_function));
  const auto words = requests(entry, word_function);
  const std::size_t limit = k.request.gpu->max_parameter_bytes;
  if (buffers.size() * buffer_bytes + words.size() * word_bytes > limit) buffers[detail::spilled_buffer];
  if (buffers.size() * buffer_bytes > limit)
    throw beyond_device(std::to_string(buffers.size()) + " buffers, where the device takes " +
                        std::to_string(limit / buffer_bytes));
  append_range(listed.buffers, make_first_range(buffers));
  const std::size_t room = (limit - buffers.size() * buffer_bytes) / word_bytes;
  for (const std::uint32_t word : make_first_range(words))
    (listed.words.size() < room ? listed.words : listed.spilled_words).push_back(word);

  IRBuilder<> build(k.context);
  SmallVector<Type*> types;
  for (const std::uint32_t buffer : listed.buffers)
    types.push_back(build.getPtrTy(buffer == detail::tables_buffer ? constant_space : global_space));
  types.append(listed.words.size(), build.getInt64Ty());
  Function* made = Function::Create(FunctionType::get(build.getVoidTy(), types, false),
                                    GlobalValue::ExternalLinkage, "", *k.module);
  made->takeName(&entry);
  made->addFnAttr(group_size_attribute, std::to_string(k.result.gpu.group_size));
  made->splice(made->begin(), &entry);
  entry.eraseFromParent();
  listed.name = made->getName();

  Argument *next = made->arg_begin(), *spilled = nullptr;
  for (const auto& [buffer, calls] : buffers) {
    if (buffer == detail::spilled_buffer) spilled = next;
    if (is_aligned(k, buffer))
      next->addAttr(Attribute::getWithAlignment(k.context, Align(detail::gpu_alignment)));
    for (CallBase* call : calls) replace_and_erase(*call, next);
    ++next;
  }
  unsigned place = 0;
  for (const auto& [word, calls] : words) {
    build.SetInsertPoint(made->front().getFirstNonPHIOrDbgOrAlloca());
    Value* value = next != made->arg_end()
                       ? static_cast<Value*>(next++)
                       : build.CreateLoad(build.getInt64Ty(),
                                          build.CreatePtrAdd(spilled, build.getInt64(word_bytes * place++)));
    value = build.CreateAnd(value, -known_factor(k.result.gpu, word));
    for (CallBase* call : calls) replace_and_erase(*call, value);
  }
}

} // namespace ferry::compiler
