# Built without the plugin, so that its functions are opaque to kernels.
add_library(fuzz_harness STATIC EXCLUDE_FROM_ALL host_item.cpp run_cases.cpp trial.cpp)
target_include_directories(fuzz_harness PUBLIC .)
target_link_libraries(fuzz_harness PRIVATE ferry_runtime)

# The generator. A long run: build/tests/fuzz/fuzz --seed 1000 --count 3000
add_executable(fuzz EXCLUDE_FROM_ALL
  accesses.cpp batch.cpp fuzz.cpp generator.cpp groups.cpp shrink.cpp statements.cpp tree.cpp values.cpp)
target_compile_options(fuzz PRIVATE -O0) # it spends its time waiting for ferry++
target_compile_definitions(fuzz PRIVATE
  FUZZ_COMPILER="${FERRY_PREFIX}/bin/ferry++"
  FUZZ_HARNESS="$<TARGET_FILE:fuzz_harness>"
  FUZZ_SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
add_dependencies(fuzz fuzz_harness ferry++ ferry_plugin ferry_compiler)

# The quick run: fixed seeds, built once.
add_executable(fuzz_kernels EXCLUDE_FROM_ALL)
foreach(level 0 1 2)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/kernels_O${level}.cpp")
  add_custom_command(OUTPUT "${source}" DEPENDS fuzz
    COMMAND fuzz --seed 1 --count 120 --level ${level} --emit "${source}")
  set_source_files_properties("${source}" PROPERTIES COMPILE_OPTIONS "-O${level};-ffp-contract=off;-w")
  target_sources(fuzz_kernels PRIVATE "${source}")
endforeach()
target_link_libraries(fuzz_kernels PRIVATE fuzz_harness)
ferry_use_plugin(fuzz_kernels)
set_target_properties(fuzz_kernels PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

set_target_properties(fuzz fuzz_kernels PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(tests fuzz fuzz_kernels)
foreach(width IN LISTS ferry_widths)
  ferry_register_test(fuzz.${width} "${ferry_at_width}" ${width}
    "$<TARGET_FILE:fuzz_kernels>" --parallel --vectorized 95 "$<IF:$<STREQUAL:${width},sse>,--half,--apart>")
endforeach()
