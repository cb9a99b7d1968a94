// Each case is a few instructions from `%a`, `%b` and `%c` to `%r`. LLVM's constant folder gives the results.
#include "ir_runner.hpp"

#include <gtest/gtest.h>
#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/FormatVariadic.h>

#include <bit>
#include <random>
#include <regex>

namespace opencl_test {
namespace {

using namespace llvm;
using word = unsigned __int128;
using row = std::array<word, 3>;

struct type {
  std::string name;
  unsigned bits;
};

type integer(unsigned bits) { return {"i" + std::to_string(bits), bits}; }
const type truth = integer(1), f32{"float", 32}, f64{"double", 64};

std::optional<word> fold(Function& function, const row& inputs) {
  DenseMap<Value*, Value*> known;
  for (Argument& parameter : function.args()) {
    const word input = inputs[parameter.getArgNo()];
    known[&parameter] =
        ConstantInt::get(parameter.getType(), APInt(128, {std::uint64_t(input), std::uint64_t(input >> 64)}));
  }
  Value* last = nullptr;
  for (Instruction& instruction : drop_end(function.front())) {
    SmallVector<Value*> operands;
    for (Value* operand : instruction.operands()) operands.push_back(known.lookup_or(operand, operand));
    last = known[&instruction] =
        simplifyInstructionWithOperands(&instruction, operands, function.getDataLayout());
    if (!last || isa<UndefValue>(last)) return std::nullopt;
  }
  const auto* result = dyn_cast<ConstantInt>(last);
  if (!result) return std::nullopt;
  return word(result->getValue().getRawData()[1]) << 64 | result->getValue().getRawData()[0];
}

class cases {
public:
  /// In `body`, T is the type of the inputs, R that of the result, and W the width of T.
  void add(const type& input, const type& result, std::string body) {
    for (const auto& [letter, text] :
         {std::pair{"T", input.name}, {"R", result.name}, {"W", std::to_string(input.bits)}})
      body = std::regex_replace(body, std::regex(std::string("\\b") + letter + "\\b"), text);
    functions_ += formatv("define internal i128 @case{0}(i128 %a0, i128 %b0, i128 %c0) {{\n", bodies_.size());
    for (const char* name : {"a", "b", "c"})
      functions_ += formatv("%{0}1 = {1} i128 %{0}0 to i{2}\n%{0} = bitcast i{2} %{0}1 to {3}\n", name,
                            input.bits < 128 ? "trunc" : "bitcast", input.bits, input.name);
    functions_ += body + '\n';

    // The payload of a NaN is unspecified.
    const bool is_real = result.name == f32.name || result.name == f64.name;
    functions_ +=
        is_real ? formatv("%nan = fcmp uno {0} %r, %r\n", result.name).str() : "%nan = or i1 0, 0\n";
    functions_ += formatv("%r1 = bitcast {0} %r to i{1}\n%r2 = {2} i{1} %r1 to i128\n"
                          "%r3 = select i1 %nan, i128 -1, i128 %r2\nret i128 %r3\n}\n",
                          result.name, result.bits, result.bits < 128 ? "zext" : "bitcast");
    bodies_.push_back(body);
  }

  void add(const type& both, const std::string& body) { add(both, both, body); }

  void check(const std::vector<word>& values) const {
    std::vector<row> rows;
    for (const word a : values)
      for (const word b : values) rows.push_back({a, b, values[rows.size() * 7 / 3 % values.size()]});
    const std::size_t stride = 3 + bodies_.size();
    std::vector<word> memory(rows.size() * stride);
    for (std::size_t k = 0; k < rows.size(); ++k) std::ranges::copy(rows[k], &memory[k * stride]);

    const std::unique_ptr<Module> reference = parse(functions_);
    run(functions_ + entry(stride), {.groups = unsigned(rows.size())}, memory, [&] {
      for (std::size_t k = 0; k < bodies_.size(); ++k) {
        Function& function = *reference->getFunction("case" + std::to_string(k));
        int compared = 0;
        for (std::size_t r = 0; r < rows.size(); ++r) {
          const std::optional<word> expected = fold(function, rows[r]);
          if (!expected) continue;
          ++compared;
          if (const word actual = memory[r * stride + 3 + k]; actual != *expected) {
            ADD_FAILURE() << bodies_[k] << "\nof " << hex(rows[r][0]) << ", " << hex(rows[r][1]) << ", "
                          << hex(rows[r][2]) << "\ngives " << hex(actual) << ", not " << hex(*expected);
            break;
          }
        }
        EXPECT_GT(compared, 0) << bodies_[k];
      }
    });
  }

private:
  static std::string hex(word x) {
    return formatv("{0:x}'{1:x-16}", std::uint64_t(x >> 64), std::uint64_t(x));
  }

  std::string entry(std::size_t stride) const {
    std::string text = formatv(R"(define void @entry(ptr addrspace(1) %memory) #0 {{
      %group = call i32 @ferry_gpu_group()
      %row = getelementptr [{0} x i128], ptr addrspace(1) %memory, i32 %group
      %inputs = load [3 x i128], ptr addrspace(1) %row, align 16
      %a = extractvalue [3 x i128] %inputs, 0
      %b = extractvalue [3 x i128] %inputs, 1
      %c = extractvalue [3 x i128] %inputs, 2
    )",
                               stride);
    for (std::size_t k = 0; k < bodies_.size(); ++k)
      text += formatv(R"(%r{0} = call i128 @case{0}(i128 %a, i128 %b, i128 %c)
        %p{0} = getelementptr i128, ptr addrspace(1) %row, i64 {1}
        store i128 %r{0}, ptr addrspace(1) %p{0}, align 16
      )",
                      k, 3 + k);
    return text + "ret void\n}\n";
  }

  std::string functions_;
  std::vector<std::string> bodies_;
};

std::vector<word> integers() {
  std::vector<word> values{0, 1, 5, 64, 100, ~word{0}, ~word{0} - 6, ~std::uint64_t{0}};
  for (const int bit : {7, 23, 31, 63, 64, 127}) values.push_back(word{1} << bit);
  values.push_back((word{1} << 100) + (word{1} << 76) + 1);
  std::mt19937_64 random(1);
  for (int k = 0; k < 3; ++k) values.push_back((word{random()} << 64 | random()) >> 20 * k);
  return values;
}

template <class Real, class Bits>
std::vector<word> reals() {
  using limits = std::numeric_limits<Real>;
  std::vector<word> values;
  for (const Real x : {Real(0), Real(0.5), Real(2.5), Real(1) / 3, Real(300.7), Real(0x1p31), Real(3e25),
                       limits::denorm_min(), limits::max(), limits::infinity(), limits::quiet_NaN()})
    values.insert(values.end(), {std::bit_cast<Bits>(x), std::bit_cast<Bits>(-x)});
  return values;
}

std::string call(const std::string& name, const std::string& arguments) {
  return "%r = call R @llvm." + name + "(" + arguments + ")";
}

void add_integer_cases(cases& all, unsigned bits) {
  const type t = integer(bits);
  for (const std::string name : {"add", "sub", "mul", "xor"}) all.add(t, "%r = " + name + " T %a, %b");
  for (const std::string name : {"shl", "lshr", "ashr"})
    all.add(t, formatv("%n = and T %b, {0}\n%r = {1} T %a, %n", std::bit_ceil(bits) - 1, name));
  for (const std::string name : {"eq", "ult", "sle"}) all.add(t, truth, "%r = icmp " + name + " T %a, %b");
  for (const std::string name : {"uitofp", "sitofp"}) all.add(t, f32, "%r = " + name + " T %a to R");
  if (bits < 128) all.add(t, integer(128), "%r = sext T %a to R");
  if (bits == 1) return;

  for (const std::string name : {"udiv", "srem"})
    all.add(t, "%h = lshr T %b, 1\n%d = or T %h, 1\n%r = " + name + " T %a, %d");
  for (const std::string name : {"ctpop", "bitreverse"}) all.add(t, call(name, "T %a"));
  for (const std::string name : {"ctlz", "cttz", "abs"}) all.add(t, call(name, "T %a, i1 0"));
  if (bits % 16 == 0) all.add(t, call("bswap", "T %a"));
}

TEST(arithmetic, integers_of_every_width) {
  cases all;
  for (const unsigned bits : {1, 8, 16, 24, 32, 33, 48, 64, 65, 128}) add_integer_cases(all, bits);
  all.check(integers());
}

TEST(arithmetic, overflow_saturation_and_rotation) {
  cases all;
  for (const type& t : {integer(8), integer(32), integer(64), integer(128)}) {
    for (const std::string name : {"uadd", "usub", "umul", "sadd", "ssub", "smul"})
      all.add(t, "%p = call {T, i1} @llvm." + name + R"(.with.overflow(T %a, T %b)
                 %v = extractvalue {T, i1} %p, 0
                 %o = extractvalue {T, i1} %p, 1
                 %r = select i1 %o, T 77, T %v)");
    for (const std::string name :
         {"uadd.sat", "usub.sat", "sadd.sat", "ssub.sat", "smin", "umax", "scmp", "ucmp"})
      all.add(t, call(name, "T %a, T %b"));
    for (const std::string name : {"fshl", "fshr"}) all.add(t, call(name, "T %a, T %b, T %c"));
  }
  all.check(integers());
}

TEST(arithmetic, chains_of_casts) {
  cases all;
  const auto resize = [](const char* extend, unsigned from, unsigned to) {
    return from < to ? extend : "trunc";
  };
  for (const unsigned first : {8, 32, 64})
    for (const unsigned second : {1, 16, 32, 64})
      for (const unsigned third : {8, 32, 64})
        for (const char* extend : {"zext", "sext"})
          if (first != second && second != third)
            all.add(integer(first), integer(third),
                    formatv("%s = add T %a, %b\n%m = {0} T %s to i{1}\n%r = {2} i{1} %m to R",
                            resize(extend, first, second), second, resize(extend, second, third)));
  all.check(integers());
}

TEST(arithmetic, vectors) {
  cases all;
  const type ints{"<4 x i32>", 128}, bytes{"<3 x i8>", 24}, flags{"<16 x i1>", 16};
  for (const type& t : {ints, bytes}) {
    all.add(t, "%m = icmp slt T %a, %b\n%s = mul T %a, %c\n%r = select <" + t.name.substr(1, 1) +
                   " x i1> %m, T %s, T %b");
    all.add(t, call("uadd.sat", "T %a, T %b"));
    all.add(t, call("ctpop", "T %a"));
  }
  for (const std::string name : {"add", "mul", "xor", "smin", "umax"})
    all.add(ints, integer(32), call("vector.reduce." + name, "T %a"));
  all.add(ints, "%r = shufflevector T %a, T %b, <4 x i32> <i32 7, i32 0, i32 5, i32 2>");
  all.add(ints, R"(%i = extractelement T %b, i32 0
                   %k = and i32 %i, 3
                   %e = extractelement T %c, i32 %k
                   %r = insertelement T %a, i32 %e, i32 %k)");
  all.add(ints, "%w = bitcast T %a to <2 x i64>\n%s = lshr <2 x i64> %w, splat (i64 9)\n%r = bitcast <2 x "
                "i64> %s to T");
  all.add(flags, "%r = add T %a, %b");
  all.check(integers());
}

cases real_cases(const type& t) {
  cases all;
  for (const std::string name : {"fadd", "fsub", "fmul", "fdiv", "frem"})
    all.add(t, "%r = " + name + " T %a, %b");
  for (const std::string name : {"oeq", "one", "olt", "oge", "ord", "ueq", "une", "ule", "ugt", "uno"})
    all.add(t, truth, "%r = fcmp " + name + " T %a, %b");
  for (const std::string name : {"sqrt", "fabs", "floor", "ceil", "trunc", "round", "roundeven", "rint"})
    all.add(t, call(name, "T %a"));
  for (const std::string name : {"copysign", "minimum", "maximum", "minimumnum", "maximumnum"})
    all.add(t, call(name, "T %a, T %b"));
  for (const std::string name : {"minnum", "maxnum"})
    all.add(t, "%m = call T @llvm." + name + "(T %a, T %b)\n%r = fadd T %m, 0.0");
  all.add(t, call("fma", "T %a, T %b, T %c"));
  all.add(t, "%p = fmul T %a, %b\n%r = fsub T %p, %c");
  all.add(t, call("ldexp", "T %a, i32 -3"));
  all.add(t, call("fmuladd", "T %a, T 2.0, T 1.0"));
  for (const std::string sum :
       {"fadd contract T %p, 1.0", "fsub contract T %p, 1.0", "fsub contract T 1.0, %p"})
    all.add(t, "%p = fmul contract T %a, 2.0\n%r = " + sum);
  all.add(t, "%n = fneg T %a\n%r = fmul T %n, -0.75");
  all.add(t, "%r = fadd T %a, 0x36A0000000000000");
  all.add(t, "%r = fdiv T 0xFFF0000000000000, %a");
  for (const int classes : {3, 4, 24, 96, 144, 264, 512})
    all.add(t, truth, call("is.fpclass", "T %a, i32 " + std::to_string(classes)));
  for (const unsigned bits : {8, 32, 64, 128})
    for (const std::string name : {"fptosi", "fptoui"})
      all.add(t, integer(bits), call(name + ".sat", "T %a"));
  all.add(t, t.bits == 32 ? f64 : f32, t.bits == 32 ? "%r = fpext T %a to R" : "%r = fptrunc T %a to R");
  return all;
}

TEST(arithmetic, floats) { real_cases(f32).check(reals<float, std::uint32_t>()); }
TEST(arithmetic, doubles) { real_cases(f64).check(reals<double, std::uint64_t>()); }

} // namespace
} // namespace opencl_test
