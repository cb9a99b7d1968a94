# C++ that is linked into kernels, and so is kept as bitcode. The drivers stay unoptimized until their constants
# are known.
set(maths_flags -fno-math-errno -ffp-contract=on -fno-exceptions -fno-builtin -fno-vectorize -fno-slp-vectorize)
set(cpu_driver_flags "SHELL:-Xclang -disable-llvm-passes")
set(maths_passes verify)
set(cpu_driver_passes "always-inline,sroa,simplifycfg,globaldce")
set(gpu_driver_flags ${cpu_driver_flags} -fno-exceptions -fno-strict-aliasing -fno-finite-loops
                     "SHELL:-Xclang -no-enable-noundef-analysis" "SHELL:-Xclang -disable-lifetime-markers")
set(gpu_driver_passes ${cpu_driver_passes})
foreach(name maths cpu_driver gpu_driver)
  add_library(ferry_${name}_bitcode OBJECT library/${name}.cpp)
  target_include_directories(ferry_${name}_bitcode PRIVATE "${PROJECT_SOURCE_DIR}/include")
  target_compile_options(ferry_${name}_bitcode PRIVATE -emit-llvm -O2 -g0 -fvisibility=default ${${name}_flags})
  add_custom_command(OUTPUT ${name}.inc
                     COMMAND "${LLVM_TOOLS_BINARY_DIR}/opt" -passes=${${name}_passes}
                             "$<TARGET_OBJECTS:ferry_${name}_bitcode>" -o ${name}.bc
                     COMMAND "${CMAKE_COMMAND}" -DINPUT=${name}.bc -DOUTPUT=${name}.inc
                             -P "${PROJECT_SOURCE_DIR}/cmake/list_bytes.cmake"
                     DEPENDS ferry_${name}_bitcode "$<TARGET_OBJECTS:ferry_${name}_bitcode>" VERBATIM)
  list(APPEND bitcode "${CMAKE_CURRENT_BINARY_DIR}/${name}.inc")
endforeach()
set_source_files_properties(passes/libraries.cpp PROPERTIES OBJECT_DEPENDS "${bitcode}")

file(GLOB compiler_sources CONFIGURE_DEPENDS *.cpp passes/*.cpp simd/*.cpp groups/*.cpp gpu/*.cpp opencl/*.cpp targets/*.cpp)
add_library(ferry_compiler MODULE ${compiler_sources})
set_target_properties(ferry_compiler PROPERTIES OUTPUT_NAME ferry-compiler EXPORT_NAME compiler)
target_include_directories(ferry_compiler PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_precompile_headers(ferry_compiler PRIVATE <llvm/IR/IRBuilder.h> <llvm/IR/IntrinsicInst.h> <llvm/IR/Module.h>
                          <llvm/Analysis/LoopInfo.h> <llvm/Analysis/ValueTracking.h> <llvm/Target/TargetMachine.h>)
target_compile_options(ferry_compiler PRIVATE "SHELL:-Xclang -fno-pch-timestamp")

# LLD initializes every target that LLVM was built with. Those that Ferry does not use do nothing.
set(targets X86 AArch64 NVPTX AMDGPU SPIRV)
set(unused_targets ${LLVM_TARGETS_TO_BUILD})
list(REMOVE_ITEM unused_targets ${targets})
foreach(target ${unused_targets})
  foreach(part TargetInfo Target TargetMC AsmPrinter AsmParser)
    target_link_options(ferry_compiler PRIVATE LINKER:--defsym=LLVMInitialize${target}${part}=ferry_do_nothing)
  endforeach()
endforeach()

# Only LLD's link-time optimizer, which never runs here, asks for Polly.
target_link_options(ferry_compiler PRIVATE LINKER:--defsym=_Z18getPollyPluginInfov=ferry_do_nothing)

# The linker would install handlers for crashes and interrupts, which belong to the program.
target_link_options(ferry_compiler PRIVATE LINKER:--defsym=sigaction=ferry_do_nothing,--defsym=sigaltstack=ferry_do_nothing)

# LLVM is linked statically and hidden: it loads quickly, and a driver may bring another LLVM into the process.
execute_process(COMMAND "${LLVM_TOOLS_BINARY_DIR}/llvm-config" --link-static --libnames passes linker lto option dtlto
                        debuginfodwarf ${targets}
                OUTPUT_VARIABLE llvm_archives OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(llvm_archives)
list(FILTER llvm_archives EXCLUDE REGEX Polly)
list(PREPEND llvm_archives liblldELF.a liblldCommon.a)
list(TRANSFORM llvm_archives PREPEND "${LLVM_LIBRARY_DIR}/")
target_link_libraries(ferry_compiler PRIVATE ferry_llvm_headers ${llvm_archives} z zstd)
# Without __cxa_atexit LLVM's statics are never destroyed, so a program's static destructor may still compile.
target_link_options(ferry_compiler PRIVATE LINKER:--gc-sections,$<$<CONFIG:Release>:--strip-debug,>-z,defs
                    LINKER:--defsym=__cxa_atexit=ferry_do_nothing
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
