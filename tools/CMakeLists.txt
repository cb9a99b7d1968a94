add_executable(ferry++ ferry++.cpp)
target_compile_definitions(ferry++ PRIVATE FERRY_CLANG="${CMAKE_CXX_COMPILER}")
add_dependencies(ferry++ ferry_runtime ferry_plugin ferry_compiler ferry_back_ends)

# ferry++ finds the headers beside its own folder, in the build tree as in an installation.
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/include" SYMBOLIC)

file(GLOB tool_sources CONFIGURE_DEPENDS ferry/*.cpp)
add_executable(ferry_tool ${tool_sources})
set_target_properties(ferry_tool PROPERTIES OUTPUT_NAME ferry INSTALL_RPATH "$ORIGIN/../lib")
target_include_directories(ferry_tool PRIVATE . "${PROJECT_SOURCE_DIR}/src")
target_compile_definitions(ferry_tool PRIVATE FERRY_VERSION="${PROJECT_VERSION}")
target_link_libraries(ferry_tool PRIVATE ferry_runtime)
set_source_files_properties(ferry/main.cpp PROPERTIES COMPILE_OPTIONS -O0) # CLI11 is slow to optimize
add_dependencies(ferry_tool ferry_compiler ferry_back_ends)
