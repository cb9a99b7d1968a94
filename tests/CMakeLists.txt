find_package(GTest REQUIRED)

# Builds every test program.
add_custom_target(tests)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(ferry_widths neon)
  set(ferry_fma_flag "")
else()
  set(ferry_widths avx512 avx2 sse)
  set(ferry_fma_flag -mfma)
endif()
set(ferry_tests_folder "${CMAKE_CURRENT_SOURCE_DIR}")
set(ferry_at_width "${ferry_tests_folder}/support/at_width.sh")

# Built without the plugin, so that a kernel which calls it exits.
add_library(library_call STATIC EXCLUDE_FROM_ALL support/library_call.cpp)
target_include_directories(library_call PUBLIC "${ferry_tests_folder}")

add_library(test_support STATIC EXCLUDE_FROM_ALL support/command.cpp support/expect.cpp)
target_include_directories(test_support PUBLIC "${ferry_tests_folder}")
target_link_libraries(test_support PUBLIC GTest::gtest library_call)
ferry_use_plugin(test_support)

# A GoogleTest program, built without the plugin. Its sources may define their own main.
function(ferry_add_test_program name)
  add_executable(${name} EXCLUDE_FROM_ALL ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  target_include_directories(${name} PRIVATE "${ferry_tests_folder}")
  target_link_libraries(${name} PRIVATE GTest::gtest_main)
  add_dependencies(tests ${name})
endfunction()

# ferry_register_test(NAME COMMAND...). Exit status 77 means skipped.
function(ferry_register_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endfunction()

# ferry_add_test(NAME SOURCES file... [EVERY_WIDTH])
# Builds the GoogleTest program NAME with the plugin. EVERY_WIDTH runs it once per instruction set, once
# natively and once without the vectorizer.
function(ferry_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EVERY_WIDTH" "" "SOURCES")
  ferry_add_test_program(${name} ${arg_SOURCES})
  ferry_use_plugin(${name})
  target_link_libraries(${name} PRIVATE test_support)
  target_compile_options(${name} PRIVATE -ffp-contract=off)
  set(command "$<TARGET_FILE:${name}>" --gtest_brief=1)
  if(NOT arg_EVERY_WIDTH)
    ferry_register_test(${name} ${command})
    return()
  endif()
  foreach(width IN LISTS ferry_widths ITEMS native)
    ferry_register_test(${name}.${width} "${ferry_at_width}" ${width} ${command})
  endforeach()
  ferry_register_test(${name}.scalar ${command})
  set_tests_properties(${name}.scalar PROPERTIES ENVIRONMENT FERRY_DISABLE=simd)
endfunction()

foreach(name IN ITEMS maths_fused maths_unfused)
  ferry_add_test_program(${name} maths/routines_test.cpp)
  target_include_directories(${name} PRIVATE "${ferry_tests_folder}/../src")
endforeach()
target_compile_options(maths_fused PRIVATE ${ferry_fma_flag} -ffp-contract=on -DFERRY_TEST_FMA=1)
target_compile_options(maths_unfused PRIVATE -ffp-contract=off -DFERRY_TEST_FMA=0)
if(ferry_fma_flag)
  ferry_register_test(maths_fused "${ferry_at_width}" avx2 "$<TARGET_FILE:maths_fused>")
else()
  ferry_register_test(maths_fused maths_fused)
endif()
ferry_register_test(maths_unfused maths_unfused)

add_subdirectory(errors)
add_subdirectory(kernels)
add_subdirectory(linking)
add_subdirectory(runtime)
add_subdirectory(toolchain)
