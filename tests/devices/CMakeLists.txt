ferry_add_test(data SOURCES arrays_test.cpp fallback_test.cpp foreign_memory_test.cpp host_memory_test.cpp)

add_executable(device_scenarios EXCLUDE_FROM_ALL scenarios.cpp)
set_target_properties(device_scenarios PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(device_scenarios PRIVATE library_call)
ferry_use_plugin(device_scenarios)

set(tool "$<TARGET_FILE:ferry_tool>")
ferry_add_test(drivers SOURCES drivers_test.cpp tool_test.cpp)
target_compile_definitions(drivers PRIVATE SCENARIOS="$<TARGET_FILE:device_scenarios>" TOOL="${tool}"
                                           STAND_IN="${FERRY_STAND_IN_FOLDER}")
add_dependencies(drivers device_scenarios ferry_tool stand_in)

# The suite again, on each device. What each needs: the value of FERRY_DEVICE, a pattern in the output of
# `ferry devices`, and settings.
set(stand_in FERRY_EMBED_IR=1 "LD_LIBRARY_PATH=${FERRY_STAND_IN_FOLDER}")
set(pocl "POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl-cache")
set(cuda_stand_in cuda ^cuda:0 ${stand_in} STAND_IN_CUDA_DEVICES=sm_90,sm_75 SECOND_DEVICE=cuda:1)
set(hip_stand_in hip ^hip:0 ${stand_in} SECOND_DEVICE=cuda:0)
set(opencl opencl ^opencl:0 ${pocl} FERRY_DISABLE=spirv)
set(spirv opencl SPIR-V ${pocl} "OCL_ICD_VENDORS=${FERRY_SPIRV_VENDORS}/")
set(oclgrind opencl Oclgrind "OCL_ICD_VENDORS=${FERRY_OCLGRIND_DRIVER}" OCLGRIND_DATA_RACES=1
             OCLGRIND_CHECK_API=1)
set(cuda cuda ^cuda:0)
set(hip hip ^hip:0)

# add_device_test(NAME DEVICE PROGRAM ARGUMENT...)
function(add_device_test name device program)
  set(settings ${${device}})
  list(POP_FRONT settings kind pattern)
  ferry_register_test(${name}.${device} "${ferry_tests_folder}/support/on_device.sh" "${tool}" ${kind} ${pattern}
                      "$<TARGET_FILE:${program}>" ${ARGN})
  set_tests_properties(${name}.${device} PROPERTIES ENVIRONMENT "${settings}" TIMEOUT 900 COST 100
                                                    FAIL_REGULAR_EXPRESSION "Invalid (read|write)|data race|Unaligned|divergence")
endfunction()

# Scalar rivals are the CPU's own.
foreach(device IN ITEMS opencl cuda_stand_in hip_stand_in cuda hip)
  add_device_test(kernels ${device} kernels --gtest_brief=1)
  add_device_test(errors ${device} errors --gtest_brief=1 --gtest_filter=-rival.*)
  add_device_test(data ${device} data --gtest_brief=1)
  add_device_test(groups ${device} groups --gtest_brief=1)
endforeach()
add_device_test(fuzz opencl fuzz_kernels --parallel --half) # PoCL compiles slowly
foreach(device IN ITEMS cuda_stand_in cuda hip)
  add_device_test(fuzz ${device} fuzz_kernels --parallel)
endforeach()
foreach(device IN ITEMS spirv oclgrind)
  add_device_test(kernels ${device} kernels --gtest_brief=1
                  --gtest_filter=atomics.*:tables.more*:private_arrays.*:reductions.operands*:reductions.large*:stencils.*clamp*:numbers.c*)
  add_device_test(errors ${device} errors --gtest_brief=1 --gtest_filter=checks.*:races.a_conditional*)
  add_device_test(groups ${device} groups --gtest_brief=1 --gtest_filter=-*.many_*:*endless*)
endforeach()

set(programs "$<TARGET_FILE:kernels>" "$<TARGET_FILE:errors>" "$<TARGET_FILE:data>" "$<TARGET_FILE:groups>"
             "$<TARGET_FILE:fuzz_kernels>")
set(assemble "${CMAKE_CURRENT_SOURCE_DIR}/assemble.sh" "${tool}")
foreach(target IN ITEMS cuda:sm_75 cuda:sm_90 hip:gfx942 hip:gfx1100 spirv)
  string(REPLACE ":" "." name ${target})
  ferry_register_test(assemble.${name} ${assemble} ${target} ${programs})
  if(target MATCHES cuda)
    ferry_register_test(spills.${name} ${assemble} ${target} --no-spills "$<TARGET_FILE:bench_ferry>")
  endif()
endforeach()
add_dependencies(tests bench_ferry)
