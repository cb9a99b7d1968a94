#include "compiler/passes/captures.hpp"

#include "compiler/groups/shared_memory.hpp"
#include "compiler/passes/capture_map.hpp"
#include "compiler/passes/link.hpp"

#include <llvm/IR/MDBuilder.h>

namespace ferry::compiler {
namespace {

using detail::capture_kind;

Constant* constant_from_bits(Type* type, std::uint64_t bits) {
  LLVMContext& context = type->getContext();
  if (type->isPointerTy())
    return ConstantExpr::getIntToPtr(ConstantInt::get(Type::getInt64Ty(context), bits), type);
  return ConstantExpr::getBitCast(
      ConstantInt::get(context, APInt(64, bits).trunc(type->getPrimitiveSizeInBits())), type);
}

class binder {
public:
  explicit binder(kernel& k)
      : k_(k), captures_(k.request.code->captures), map_(k), guards_(k.result.guards) {}

  void run() {
    record_guards();
    record_use();
    add_alias_scopes();
    pass_invariants();
  }

private:
  struct usage {
    bool read = false, written = false;
  };

  bool is_constant(const field_load& field) const {
    return field.part_of >= 0 && captures_[field.part_of].kind == capture_kind::constant;
  }

  /// The last extent of an array with short rows, or the distance between those rows.
  bool is_fixed_row(const field_load& field) const {
    if (!k_.request.fix_short_rows || field.part_of < 0 || !map_.region(field.part_of).short_rows)
      return false;
    const detail::capture& array = captures_[field.part_of];
    const std::uint64_t word = (field.offset - array.offset) / sizeof(index_t);
    return word == array.count || word == 2 * array.count - 1;
  }

  void record_guards() {
    for (const memory_access& access : map_.accesses)
      for (const int region : access.regions) {
        used_[region].read |= access.reads;
        used_[region].written |= access.writes;
      }
    for (const auto& [load, field] : map_.stable)
      if (field.part_of >= 0 && !is_constant(field)) used_.try_emplace(field.part_of);

    index_t magnitude = 0, bytes = k_.request.result_bytes;

    for (const auto& [region, use] : used_) {
      if (region < 0) continue;
      const auto position = static_cast<std::uint32_t>(guards_.used.size());
      for (const auto [earlier, other] : enumerate(guards_.used))
        if (conflict(region, static_cast<int>(other)))
          guards_.pairs.push_back(
              {static_cast<std::uint32_t>(earlier), position, map_.overlap(region, static_cast<int>(other))});
      guards_.used.push_back(region);
      magnitude |= map_.region(region).magnitude;
      bytes += map_.region(region).size;
      guards_.fixed_rows |= k_.request.fix_short_rows && map_.region(region).short_rows;
    }
    guards_.small = detail::is_small(magnitude);
    guards_.exceeds_cache = bytes > k_.request.cache_bytes;
  }

  void record_use() const {
    detail::memory_use& use = k_.result.use;
    const auto unknown = used_.find(unknown_memory);
    use.writes_anything = (unknown != used_.end() && unknown->second.written) ||
                          any_of(k_.result.exits, [](const detail::exit_point& exit) {
                            return exit.ends != detail::exit_point::outcome::fails_check;
                          });
    use.reads_anything = use.writes_anything || unknown != used_.end();
    for (const std::uint32_t capture : guards_.used)
      if (used_.at(static_cast<int>(capture)).written) use.written.push_back(capture);
  }

  /// Whether it matters if the two overlap.
  bool conflict(int first, int second) const {
    const usage &a = used_.at(first), &b = used_.at(second);
    return (a.written && (b.read || b.written)) || (b.written && a.read);
  }

  bool only_written(int region) const {
    return used_.at(region).written && none_of(used_, [&](const auto& other) {
             return other.second.read && other.first != unknown_memory && map_.overlap(region, other.first);
           });
  }

  void add_alias_scopes() {
    MDBuilder metadata(k_.context);
    MDNode* domain = metadata.createAnonymousAliasScopeDomain();
    std::map<int, MDNode*> scopes;
    for (const auto& [region, use] : used_) scopes[region] = metadata.createAnonymousAliasScope(domain);
    for (const memory_access& access : map_.accesses) {
      if (isa<MemIntrinsic>(access.instruction) || is_contained(access.regions, unknown_memory)) continue;
      SmallVector<Metadata*> own, apart;
      for (const auto& [other, scope] : scopes) {
        if (is_contained(access.regions, other))
          own.push_back(scope);
        else if (all_of(access.regions,
                        [&](int region) { return conflict(region, other) && !map_.overlap(region, other); }))
          apart.push_back(scope);
      }
      access.instruction->setMetadata(LLVMContext::MD_alias_scope, MDNode::get(k_.context, own));
      access.instruction->setMetadata(LLVMContext::MD_noalias, MDNode::get(k_.context, apart));
    }
  }

  static detail::field place_of(const LoadInst& load, const field_load& field) {
    return {field.holder >= 0 ? field.holder : host_slot(*field.base).value_or(0), field.holder < 0,
            static_cast<std::uint64_t>(field.offset),
            static_cast<std::uint32_t>(load.getDataLayout().getTypeStoreSize(load.getType()))};
  }

  std::vector<detail::field> fields_to_know() const {
    std::vector<detail::field> fields = k_.request.specialized;
    if (k_.request.facts.group_size[0] == 0) return fields;
    for (const LoadInst* load : loads_that_size_shared_memory(*k_.item))
      if (const auto* found = map_.stable.find(const_cast<LoadInst*>(load)); found != map_.stable.end())
        fields.push_back(place_of(*load, found->second));
    return fields;
  }

  /// For a value that no launch shows. Containers are so long that indices fall inside them.
  std::uint64_t guess(const LoadInst& load, const field_load& field) const {
    constexpr std::uint64_t length = detail::small_limit / 2;
    if (load.getType()->isFloatingPointTy()) return 0;
    if (field.part_of < 0 || is_constant(field) || field.pointee >= 0) return detail::sample_size;
    const detail::capture& held = captures_[field.part_of];
    const bool is_stride =
        held.kind == capture_kind::array && (field.offset - held.offset) / sizeof(index_t) > held.count;
    return detail::sample_size +
           (is_stride ? 0 : length * (held.kind == capture_kind::vector ? held.size : 1));
  }

  void describe(Argument& parameter, const field_load& field) const {
    const auto mark = [&](const char* name) { parameter.addAttr(Attribute::get(k_.context, name)); };
    if (field.pointee >= 0) {
      // A reference may lead past its object, to a derived class.
      if (guards_.small && captures_[field.pointee].kind != capture_kind::reference) mark(small_attribute);
      if (guards_.exceeds_cache && only_written(field.pointee)) mark(stream_attribute);
    } else if (field.part_of >= 0 && parameter.getType()->isIntegerTy(64)) {
      const detail::capture& held = captures_[field.part_of];
      const bool is_length = (held.kind == capture_kind::array || held.kind == capture_kind::span) &&
                             static_cast<std::uint64_t>(field.offset) > held.offset;
      if (is_length && guards_.small)
        parameter.addAttr(Attribute::get(k_.context, Attribute::Range,
                                         ConstantRange(APInt(64, 0), APInt(64, detail::small_limit))));
    }
  }

  /// Gives the item a parameter for each distinct stable load.
  void pass_invariants() {
    Function* old = k_.item;
    SmallVector<Type*> types(old->getFunctionType()->params());
    std::map<std::tuple<const Value*, int, std::int64_t, Type*>, unsigned> positions;
    SmallVector<std::pair<LoadInst*, unsigned>> passed;
    SmallVector<std::pair<LoadInst*, Constant*>> compiled_in;
    const std::vector<detail::field> known = fields_to_know();
    for (const auto& [load, field] : map_.stable) {
      const auto assumed = find_if(k_.captured_functions, [&](const captured_function& captured) {
        return captured.assumed && static_cast<int>(captured.capture) == field.part_of &&
               load->getType()->isPointerTy();
      });
      if (assumed != k_.captured_functions.end()) {
        compiled_in.emplace_back(load, captured_symbol(k_, assumed->slot));
        continue;
      }
      const detail::field place = place_of(*load, field);
      if (const std::optional<std::uint64_t> bits = k_.read(place);
          bits && (is_constant(field) || is_fixed_row(field) || is_contained(known, place))) {
        if (none_of(guards_.constants,
                    [&](const detail::known_field& guard) { return guard.place == place; }))
          guards_.constants.push_back({place, *bits});
        compiled_in.emplace_back(load, constant_from_bits(load->getType(), *bits));
        continue;
      }
      const auto [entry, added] = positions.try_emplace(
          {field.holder < 0 ? field.base : nullptr, field.holder, field.offset, load->getType()},
          types.size());
      if (added) types.push_back(load->getType());
      passed.emplace_back(load, entry->second);
    }

    Function* item = Function::Create(FunctionType::get(old->getReturnType(), types, false),
                                      old->getLinkage(), "", *k_.module);
    item->takeName(old);
    item->setAttributes(old->getAttributes());
    DenseMap<const Value*, unsigned> bases;
    for (const auto& [load, position] : passed) {
      const field_load& field = map_.stable[load];
      bases[load] = position;
      if (position != old->arg_size() + k_.invariants.size()) continue;
      const detail::field place = k_.result.parameters.emplace_back(place_of(*load, field)).place;
      const std::uint64_t sample = k_.read(place).value_or(guess(*load, field));
      k_.invariants.push_back({isa<GlobalVariable>(field.base) ? field.base->getName().str() : "",
                               bases.lookup(field.base), field.offset, load->getType(),
                               constant_from_bits(load->getType(), sample), sample, field.part_of,
                               field.pointee >= 0});
      describe(*item->getArg(position), field);
    }
    if (guards_.exceeds_cache && k_.request.result_bytes > 0)
      argument(*item, parameter::out)->addAttr(Attribute::get(k_.context, stream_attribute));

    k_.passes.fresh_analyses();
    item->splice(item->begin(), old);
    for (auto [from, to] : zip(old->args(), item->args())) from.replaceAllUsesWith(&to);
    for (const auto& [load, position] : passed) replace_and_erase(*load, item->getArg(position));
    for (const auto& [load, value] : compiled_in) replace_and_erase(*load, value);
    old->eraseFromParent();
    k_.item = item;
  }

  kernel& k_;
  const detail::capture* captures_;
  capture_map map_;
  detail::memory_guards& guards_;
  std::map<int, usage> used_;
};

} // namespace

void bind_captures(kernel& k) { binder(k).run(); }

SmallVector<Value*> load_invariants(const kernel& k, IRBuilderBase& build, Value* closure) {
  constexpr auto first = static_cast<unsigned>(parameter::first_invariant);
  SmallVector<Value*> values;
  for (const invariant& wanted : k.invariants) {
    Value* base = wanted.holder < first ? closure : values[wanted.holder - first];
    if (!wanted.global.empty()) base = k.module->getOrInsertGlobal(wanted.global, build.getInt8Ty());
    values.push_back(build.CreateAlignedLoad(
        wanted.type, build.CreatePtrAdd(base, build.getInt64(wanted.offset)), Align(1)));
  }
  return values;
}

} // namespace ferry::compiler
