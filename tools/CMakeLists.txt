add_executable(ferry++ ferry++.cpp)
target_compile_definitions(ferry++ PRIVATE FERRY_CLANG="${CMAKE_CXX_COMPILER}")
add_dependencies(ferry++ ferry_runtime ferry_plugin ferry_compiler ferry_back_ends)

# ferry++ finds the headers beside its own folder, in the build tree as in an installation.
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/include" SYMBOLIC)
