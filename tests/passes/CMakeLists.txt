# Each file prints what the compiler makes of its kernels, and FileCheck compares that with the file's comments.
# Nothing runs, so every instruction set is tested on every machine.
find_program(FILECHECK FileCheck HINTS /usr/lib/llvm-22/bin REQUIRED)

add_library(inspect OBJECT EXCLUDE_FROM_ALL main.cpp)
target_include_directories(inspect PUBLIC "${PROJECT_SOURCE_DIR}/src")
ferry_use_plugin(inspect)

# The comments for a TARGET start with its name in capitals; those for all, with CHECK.
function(ferry_add_pass_test name form)
  add_executable(${name}_check EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(${name}_check PRIVATE inspect)
  ferry_use_plugin(${name}_check)
  add_dependencies(tests ${name}_check)
  foreach(target ${ARGN})
    string(TOUPPER ${target} prefix)
    add_test(NAME passes.${name}.${target}
             COMMAND sh -c [["$1" "$2" "$3" "$4" | "$5" --allow-unused-prefixes "$6" "$7"]] sh
                     "$<TARGET_FILE:${name}_check>" "${FERRY_PREFIX}/lib/libferry-compiler.so" ${target} ${form}
                     "${FILECHECK}" --check-prefixes=CHECK,${prefix} "${CMAKE_CURRENT_SOURCE_DIR}/${name}.cpp")
  endforeach()
endfunction()

ferry_add_pass_test(interior ir avx512)
ferry_add_pass_test(groups ir avx512)
ferry_add_pass_test(memory ir avx512)
ferry_add_pass_test(suspend ir avx512)
ferry_add_pass_test(instruction_sets assembly avx512 avx2 sse neon)

add_library(ptx_check MODULE EXCLUDE_FROM_ALL ptx.cpp)
set_target_properties(ptx_check PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
ferry_use_plugin(ptx_check)
add_dependencies(tests ptx_check ferry_tool)
add_test(NAME passes.ptx
         COMMAND sh -c [[rm -rf ptx && "$1" emit "$2" --target cuda:sm_90 -o ptx && cat ptx/* | "$3" "$4"]] sh
                 "$<TARGET_FILE:ferry_tool>" "$<TARGET_FILE:ptx_check>" "${FILECHECK}"
                 "${CMAKE_CURRENT_SOURCE_DIR}/ptx.cpp")
