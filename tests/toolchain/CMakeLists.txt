ferry_add_test(toolchain SOURCES toolchain_test.cpp)
cmake_path(SET headers NORMALIZE "${ferry_tests_folder}/../include")
target_compile_definitions(toolchain PRIVATE FERRY_PREFIX="${FERRY_PREFIX}" FERRY_HEADERS="${headers}"
                           PLAIN_CLANG="${CMAKE_CXX_COMPILER}" CMAKE_PROGRAM="${CMAKE_COMMAND}")
if(TARGET ferry++)
  add_dependencies(toolchain ferry++)
endif()
