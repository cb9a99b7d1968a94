find_program(FERRY_SPIRV_VAL spirv-val)
find_file(FERRY_OCLGRIND_DRIVER liboclgrind-rt-icd.so PATH_SUFFIXES lib lib/oclgrind)
find_path(FERRY_SPIRV_VENDORS pocl.icd PATHS "${PROJECT_BINARY_DIR}/pocl/etc/OpenCL/vendors" NO_DEFAULT_PATH
          DOC "An OCL_ICD_VENDORS folder whose driver takes SPIR-V, such as PoCL 7's")

add_library(opencl_test_support STATIC EXCLUDE_FROM_ALL back_end.cpp)
target_include_directories(opencl_test_support PUBLIC "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(opencl_test_support PRIVATE BACK_END="$<TARGET_FILE:ferry_opencl>")
target_link_libraries(opencl_test_support PUBLIC GTest::gtest)
add_dependencies(opencl_test_support ferry_opencl)

ferry_add_test_program(opencl_driver driver_test.cpp)
ferry_add_test_program(opencl_discovery discovery_test.cpp)
target_compile_definitions(opencl_discovery PRIVATE OCLGRIND_DRIVER="${FERRY_OCLGRIND_DRIVER}")

# The compiler's library exports no emitter, so this takes its objects.
ferry_add_test_program(opencl_emitters ir_runner.cpp arithmetic_test.cpp memory_test.cpp
                       "$<FILTER:$<TARGET_OBJECTS:ferry_compiler>,INCLUDE,/(opencl/[a-z_]+|optimizer|ir_tools).cpp.o$>")
target_link_libraries(opencl_emitters PRIVATE "$<TARGET_PROPERTY:ferry_compiler,LINK_LIBRARIES>")
target_link_options(opencl_emitters PRIVATE LINKER:--gc-sections,--strip-debug,--exclude-libs,ALL)
target_compile_definitions(opencl_emitters PRIVATE SPIRV_VAL="${FERRY_SPIRV_VAL}")

foreach(name IN ITEMS opencl_discovery opencl_driver opencl_emitters)
  target_link_libraries(${name} PRIVATE opencl_test_support)
  ferry_register_test(${name} ${name} --gtest_brief=1)
endforeach()

# With a driver that is not installed, these find no device and are skipped.
set(oclgrind_vendors "${FERRY_OCLGRIND_DRIVER}")
set(spirv_vendors "${FERRY_SPIRV_VENDORS}")
foreach(driver IN ITEMS oclgrind spirv)
  if(NOT ${driver}_vendors)
    set(${driver}_vendors "${CMAKE_CURRENT_SOURCE_DIR}")
  endif()
  foreach(name IN ITEMS opencl_driver opencl_emitters)
    ferry_register_test(${name}.${driver} ${name} --gtest_brief=1)
    set_tests_properties(${name}.${driver} PROPERTIES
                         ENVIRONMENT "OCL_ICD_VENDORS=${${driver}_vendors}"
                         FAIL_REGULAR_EXPRESSION "Invalid (read|write|memory)|Unaligned|data race")
  endforeach()
endforeach()
set_property(TEST opencl_emitters.oclgrind APPEND PROPERTY ENVIRONMENT OCLGRIND_DATA_RACES=1)
