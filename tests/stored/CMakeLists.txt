# `program` calls `helper` in a library, which comes in two editions.
foreach(edition 1 2)
  add_library(helper_${edition} SHARED EXCLUDE_FROM_ALL helper.cpp)
  set_target_properties(helper_${edition} PROPERTIES OUTPUT_NAME helper
                                                     LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${edition}")
  target_compile_definitions(helper_${edition} PRIVATE EDITION=${edition})
  ferry_use_plugin(helper_${edition})
endforeach()

add_executable(stored_scenarios EXCLUDE_FROM_ALL scenarios.cpp)
set_target_properties(stored_scenarios PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(stored_scenarios PRIVATE helper_1 library_call)
ferry_use_plugin(stored_scenarios)

find_package(nlohmann_json REQUIRED)
ferry_add_test(stored SOURCES cache_test.cpp insight_test.cpp precompile_test.cpp specialize_test.cpp workspace.cpp)
target_link_libraries(stored PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(stored PRIVATE SCENARIOS="$<TARGET_FILE:stored_scenarios>" FERRY_PREFIX="${FERRY_PREFIX}"
                                          EDITIONS="${CMAKE_CURRENT_BINARY_DIR}" STAND_IN="${FERRY_STAND_IN_FOLDER}")
add_dependencies(stored stored_scenarios helper_2 ferry++ ferry_tool stand_in)

# The suite again, with every value that is worth it compiled in.
ferry_register_test(kernels.specialized kernels --gtest_brief=1)
ferry_register_test(errors.specialized errors --gtest_brief=1)
ferry_register_test(groups.specialized groups --gtest_brief=1)
ferry_register_test(fuzz.specialized fuzz_kernels --parallel --half)
set_tests_properties(kernels.specialized errors.specialized groups.specialized fuzz.specialized
                     PROPERTIES ENVIRONMENT FERRY_SPECIALIZE=always)

# And precompiled, with no compiler.
set(precompiled "${ferry_tests_folder}/support/precompiled.sh" "${FERRY_PREFIX}")
ferry_register_test(runtime.precompiled ${precompiled} cpu:native "$<TARGET_FILE:runtime>" --gtest_brief=1
                    --gtest_filter=-settings.*:log.*:*_main:*_leak) # those run another program
foreach(name IN ITEMS kernels errors data groups linking_static huge_sizes)
  ferry_register_test(${name}.precompiled ${precompiled} cpu:native "$<TARGET_FILE:${name}>" --gtest_brief=1)
endforeach()
ferry_register_test(errors.precompiled.cuda_stand_in ${precompiled} cuda:sm_75,cpu:native "$<TARGET_FILE:errors>"
                    --gtest_brief=1 --gtest_filter=-rival.*)
set_tests_properties(errors.precompiled.cuda_stand_in PROPERTIES
                     ENVIRONMENT "FERRY_DEVICE=cuda;FERRY_EMBED_IR=1;LD_LIBRARY_PATH=${FERRY_STAND_IN_FOLDER}")
