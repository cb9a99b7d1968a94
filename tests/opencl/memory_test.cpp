// Memory, atomics and control flow. In the IR, G is a global pointer and S a shared one.
#include "ir_runner.hpp"

#include "compiler/gpu/portable_ir.hpp"

#include <gtest/gtest.h>
#include <llvm/Support/FormatVariadic.h>

#include <bit>
#include <cstring>
#include <numeric>
#include <regex>

namespace opencl_test {
namespace {

using llvm::formatv;

std::string spell(const std::string& text) {
  return std::regex_replace(std::regex_replace(text, std::regex("\\bG\\b"), "ptr addrspace(1)"),
                            std::regex("\\bS\\b"), "ptr addrspace(3)");
}

std::vector<std::uint8_t> counting_bytes(std::size_t size) {
  std::vector<std::uint8_t> bytes(size);
  for (std::size_t k = 0; k < size; ++k) bytes[k] = k * 7 + k / 256 + 1;
  return bytes;
}

TEST(memory, every_type_at_any_alignment) {
  const std::pair<const char*, unsigned> types[] = {{"i16", 2},
                                                    {"i24", 3},
                                                    {"i56", 7},
                                                    {"i64", 8},
                                                    {"i128", 16},
                                                    {"float", 4},
                                                    {"double", 8},
                                                    {"<4 x float>", 16},
                                                    {"<2 x i64>", 16},
                                                    {"<16 x i8>", 16},
                                                    {"<3 x i32>", 12},
                                                    {"<16 x i1>", 2},
                                                    {"{i32, [2 x i16], <2 x float>}", 16}};
  std::vector<std::uint8_t> memory = counting_bytes(2048), expected = memory;
  std::string body;
  unsigned place = 0;
  for (const auto& [type, size] : types) {
    for (const unsigned skew : {0, 1}) {
      body += formatv(R"(%from{0} = getelementptr i8, G %p, i64 {1}
                         %to{0} = getelementptr i8, G %from{0}, i64 32
                         %v{0} = load {4} {2}, G %from{0}, align {3}
                         store {2} %v{0}, G %to{0}, align {3}
                      )",
                      place, place + skew, type, skew ? 1 : 16, skew ? "volatile" : "");
      std::memcpy(&expected[place + skew + 32], &expected[place + skew], size);
      place += 64;
    }
  }
  run(spell("define void @entry(G %p) #0 {\n" + body + "ret void\n}"), {}, memory,
      [&] { EXPECT_EQ(memory, expected); });
}

TEST(memory, block_moves_between_spaces) {
  std::vector<std::uint8_t> memory = counting_bytes(1024), expected = memory;
  std::uint8_t* p = expected.data();
  std::memcpy(p + 512, p, 400);
  std::memset(p + 512 + 16, 0xAB, 23);
  std::memmove(p + 3, p, 37);
  std::memmove(p + 64, p + 69, 37);
  std::memmove(p + 132, p + 128, 24);
  std::memset(p + 200, 37, 37);
  run(spell(R"(
    @shared = internal addrspace(3) global [400 x i8] undef, align 16
    define void @entry(G %p, i64 %n, i64 %zero) #0 {
      %own = alloca [100 x float], align 16
      call void @llvm.lifetime.start(ptr %own)
      call void @llvm.memcpy(ptr align 16 %own, G align 16 %p, i64 400, i1 0)
      call void @llvm.memmove(S align 4 @shared, ptr align 4 %own, i64 400, i1 0)
      call void @llvm.memset(S align 16 getelementptr (i8, S @shared, i64 16), i8 171, i32 23, i1 0)
      %p512 = getelementptr i8, G %p, i64 512
      call void @llvm.memcpy(G align 8 %p512, S align 8 @shared, i64 400, i1 0)
      %p3 = getelementptr i8, G %p, i64 3
      call void @llvm.memmove(G %p3, G %p, i64 %n, i1 0)
      %p64 = getelementptr i8, G %p, i64 64
      %p69 = getelementptr i8, G %p, i64 69
      call void @llvm.memmove(G %p64, G %p69, i64 %n, i1 0)
      %p128 = getelementptr i32, G %p, i32 32
      %p132 = getelementptr {i32, i32}, G %p128, i64 0, i32 1
      call void @llvm.memmove(G align 4 %p132, G align 4 %p128, i64 24, i1 0)
      %p200 = getelementptr i8, G %p, i64 200
      %byte = trunc i64 %n to i8
      call void @llvm.memset(G %p200, i8 %byte, i64 %n, i1 0)
      call void @llvm.memset(G %p, i8 0, i64 %zero, i1 0)
      ret void
    })"),
      {.words = {37, 0}}, memory, [&] { EXPECT_EQ(memory, expected); });
}

TEST(memory, types_may_share_bytes) {
  std::array<std::uint32_t, 2> memory{};
  run(spell(R"(
    define void @entry(G %p, i64 %zero) #0 {
      %q = getelementptr float, G %p, i64 %zero
      store i32 1, G %p
      store float 2.0, G %q
      %seen = load i32, G %p
      %out = getelementptr i32, G %p, i64 1
      store i32 %seen, G %out
      ret void
    })"),
      {.words = {0}}, memory, [&] { EXPECT_EQ(memory[1], std::bit_cast<std::uint32_t>(2.F)); });
}

/// 16 threads apply `operation` with their number less 5 to a cell that starts as 3.
struct atomic_case {
  const char *operation, *type;
  unsigned size;
  std::int64_t result;
};

std::vector<atomic_case> atomic_cases() {
  std::vector<atomic_case> all;
  for (const auto& [type, size] : {std::pair{"i8", 1U}, {"i16", 2U}, {"i32", 4U}, {"i64", 8U}})
    for (const auto& [operation, result] : {std::pair{"add", 43},
                                            {"sub", -37},
                                            {"and", 0},
                                            {"or", -1},
                                            {"xor", -13},
                                            {"min", -5},
                                            {"max", 10},
                                            {"umin", 0},
                                            {"umax", -1}})
      all.push_back({operation, type, size, result});
  for (const auto& [operation, result] :
       {std::pair{"fadd", 43.F}, {"fsub", -37.F}, {"fmin", -5.F}, {"fmax", 10.F}}) {
    all.push_back({operation, "float", 4, std::bit_cast<std::int32_t>(result)});
    all.push_back({operation, "double", 8, std::bit_cast<std::int64_t>(double{result})});
  }
  return all;
}

TEST(atomics, updates_in_global_and_shared_memory) {
  constexpr unsigned half = 512;
  std::vector<std::uint8_t> memory(2 * half, 0xEE), expected = memory;
  std::string body;
  unsigned place = 0;
  for (const auto& [operation, type, size, result] : atomic_cases()) {
    place = llvm::alignTo(place, size);
    const bool is_real = operation[0] == 'f';
    const std::int64_t three = !is_real    ? 3
                               : size == 4 ? std::bit_cast<std::int32_t>(3.F)
                                           : std::bit_cast<std::int64_t>(3.0);
    for (const unsigned start : {place, half + place}) {
      std::memcpy(&memory[start], &three, size);
      std::memcpy(&expected[start], &result, size);
    }
    body += formatv(R"(%x{0} = {3} i64 %x to {2}
                       %g{0} = getelementptr i8, G %p, i64 {0}
                       atomicrmw {1} G %g{0}, {2} %x{0} monotonic
                       atomicrmw {1} S getelementptr (i8, S @shared, i64 {0}), {2} %x{0} seq_cst
                    )",
                    place, operation, type,
                    is_real    ? "sitofp"
                    : size < 8 ? "trunc"
                               : "bitcast");
    place += size;
  }
  run(spell(R"(
    @shared = internal addrspace(3) global [512 x i8] undef, align 16
    define void @entry(G %p) #0 {
      %thread = call i32 @ferry_gpu_thread()
      %t = zext i32 %thread to i64
      %x = sub i64 %t, 5
      %mine = getelementptr [32 x i8], S @shared, i64 %t
      %home = getelementptr [16 x [32 x i8]], G %p, i64 1, i64 %t
      call void @llvm.memcpy(S align 16 %mine, G align 16 %home, i64 32, i1 0)
      call void @ferry_gpu_barrier()
    )" + body +
            R"(
      call void @ferry_gpu_barrier()
      call void @llvm.memcpy(G align 16 %home, S align 16 %mine, i64 32, i1 0)
      ret void
    })"),
      {.group_size = 16, .prelude = "#undef cl_khr_int64_extended_atomics\n"}, memory,
      [&] { EXPECT_EQ(memory, expected); });
}

TEST(atomics, exchanges_loads_and_stores) {
  std::vector<std::uint64_t> memory(8), expected;
  std::string body = "br label %start0\n";
  for (unsigned k = 0; k < 4; ++k) {
    body += formatv(R"(
      start{0}:
        %cell{0} = getelementptr [2 x i64], G %p, i64 {0}
        %first{0} = load atomic {1}, G %cell{0} acquire, align 8
        br label %retry{0}
      retry{0}:
        %old{0} = phi {1} [%first{0}, %start{0}], [%seen{0}, %retry{0}]
        %new{0} = add {1} %old{0}, 1
        %pair{0} = cmpxchg weak G %cell{0}, {1} %old{0}, {1} %new{0} acq_rel monotonic
        %seen{0} = extractvalue {{{1}, i1} %pair{0}, 0
        %done{0} = extractvalue {{{1}, i1} %pair{0}, 1
        br i1 %done{0}, label %rest{0}, label %retry{0}
      rest{0}:
        store atomic {1} 4, ptr %own release, align 8
        atomicrmw add ptr %own, {1} 3 seq_cst
        cmpxchg ptr %own, {1} 7, {1} 9 seq_cst seq_cst
        %nine{0} = load atomic {1}, ptr %own monotonic, align 8
        fence seq_cst
        %next{0} = getelementptr i64, G %cell{0}, i64 1
        store atomic {1} %nine{0}, G %next{0} release, align 8
        br label %start{2}
    )",
                    k, "i" + std::to_string(8 << k), k + 1);
    expected.insert(expected.end(), {200, 9});
  }
  run(spell("define void @entry(G %p) #0 {\n%own = alloca i64, align 8\n" + body + "start4: ret void\n}"),
      {.groups = 25, .group_size = 8}, memory, [&] { EXPECT_EQ(memory, expected); });
}

TEST(control, irreducible_loops_switches_and_barriers) {
  std::array<std::int32_t, 8> memory{};
  run(spell(R"(
    @shared = internal addrspace(3) global [32 x i8] undef, align 4
    define internal i32 @weight(i32 %k) noinline {
      %odd = trunc i32 %k to i3
      switch i3 %odd, label %other [i3 0, label %low  i3 1, label %low  i3 -1, label %high]
    low: ret i32 1
    high: ret i32 100
    other: ret i32 10
    }
    define void @entry(G noalias %p, i64 %rounds) #0 {
    start:
      %t = call i32 @ferry_gpu_thread()
      %mine = getelementptr inbounds i32, S @shared, i32 %t
      %after = add nsw i32 %t, 1
      %u = and i32 %after, 7
      %next = getelementptr inbounds i32, S @shared, i32 %u
      %w = call i32 @weight(i32 %t)
      %is_odd = trunc i64 %rounds to i1
      br i1 %is_odd, label %left, label %right
    left:
      %a = phi i32 [%w, %start], [%rotated, %right]
      %i = phi i64 [0, %start], [%j1, %right]
      %doubled = shl nsw i32 %a, 1
      br label %right
    right:
      %b = phi i32 [undef, %start], [%doubled, %left]
      %j = phi i64 [poison, %start], [%i, %left]
      store i32 %b, S %mine
      call void @ferry_gpu_barrier()
      %rotated = load i32, S %next
      call void @ferry_gpu_barrier()
      %j1 = add nuw nsw i64 %j, 1
      %more = icmp ult i64 %j1, %rounds
      br i1 %more, label %left, label %end
    end:
      %out = getelementptr inbounds i32, G %p, i32 %t
      store i32 %rotated, G %out
      ret void
    })"),
      {.group_size = 8, .words = {3}}, memory,
      [&] { EXPECT_EQ(memory, (std::array{80, 80, 80, 80, 800, 8, 8, 80})); });
}

TEST(control, pointers_and_swaps_in_loops) {
  std::array<std::int32_t, 8> memory{};
  run(spell(R"(
    define void @entry(G %p, i64 %n) #0 {
    start:
      %end = getelementptr i32, G %p, i64 %n
      %own = alloca i32
      %other = alloca [3 x i16], align 4
      br label %loop
    loop:
      %q = phi G [%p, %start], [%next, %loop]
      %last = phi G [null, %start], [%q, %loop]
      %x = phi ptr [%own, %start], [%y, %loop]
      %y = phi ptr [%other, %start], [%x, %loop]
      %a = phi <2 x i32> [<i32 1, i32 poison>, %start], [%b, %loop]
      %b = phi <2 x i32> [<i32 2, i32 0>, %start], [%a, %loop]
      %frozen = freeze <2 x i32> %a
      %value = extractelement <2 x i32> %frozen, i64 0
      store i32 %value, ptr %x
      %is_first = icmp eq G %last, null
      %from = select i1 %is_first, ptr %x, ptr %y
      %loaded = load i32, ptr %from
      store i32 %loaded, G %q
      %next = getelementptr i8, G %q, i64 4
      %more = icmp ult G %next, %end
      call void @llvm.assume(i1 true)
      br i1 %more, label %loop, label %done
    done:
      %is_wrong = icmp ne G %next, %end
      br i1 %is_wrong, label %fail, label %leave
    fail:
      call void @llvm.trap()
      unreachable
    leave:
      ret void
    })"),
      {.words = {5}}, memory, [&] { EXPECT_EQ(memory, (std::array{1, 1, 2, 1, 2, 0, 0, 0})); });
}

std::string cause_against(const std::string& body, gpu_format format) try {
  emit(spell("define void @entry(G %p, i64 %n) #0 {\n" + body + "\nret void\n}"),
       {.format = format, .has_doubles = false});
  return "none";
} catch (const ferry::compiler::beyond_device& problem) {
  return problem.what();
}

TEST(limits, have_a_cause) {
  const std::pair<const char*, const char*> cases[] = {
      {"%x = sitofp i64 %n to double\nstore double %x, G %p", "double precision, which the device lacks"},
      {"%x = sitofp i64 %n to x86_fp80\nstore x86_fp80 %x, G %p", "long double, which the device lacks"},
      {"%x = alloca i32, i64 %n", "a variable whose size is not constant"},
      {"atomicrmw add G %p, i128 1 monotonic", "an atomic operation on a pointer or on more than 64 bits"},
      {"call void asm sideeffect \"nop\", \"\"()", "inline assembly"},
      {"%x = call i64 @llvm.readcyclecounter()", "a call of llvm.readcyclecounter, which OpenCL lacks"}};
  for (const gpu_format format : {gpu_format::opencl_c, gpu_format::spirv})
    for (const auto& [body, cause] : cases) EXPECT_EQ(cause_against(body, format), cause);
}

TEST(source, tells_the_driver_only_what_is_certain) {
  const std::string source = emit(spell(R"(
    define void @entry(G noalias %secret, G %q, i64 %n) #0 {
      %certain = add nsw i64 %n, 11
      %speculative = add nsw i64 %n, 22
      %p = getelementptr <4 x float>, G %secret, i64 %certain
      %v = load <4 x float>, G %p, align 16
      store <4 x float> %v, G %q, align 16
      store i64 %speculative, G %secret
      ret void
    })"),
                                  {});
  for (const char* wanted : {"restrict", "+ (long)11ul", "+ 22ul", "float4_at16"})
    EXPECT_NE(source.find(wanted), std::string::npos) << wanted << " is not in\n" << source;
  EXPECT_EQ(source.find("secret"), std::string::npos);
}

} // namespace
} // namespace opencl_test
