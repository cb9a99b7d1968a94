add_executable(scenarios EXCLUDE_FROM_ALL scenarios.cpp)
set_target_properties(scenarios PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(scenarios PRIVATE library_call)
ferry_use_plugin(scenarios)

ferry_add_test(runtime SOURCES array_test.cpp launch_test.cpp process_test.cpp settings_test.cpp)
target_compile_definitions(runtime PRIVATE SCENARIOS="$<TARGET_FILE:scenarios>")
add_dependencies(runtime scenarios)
