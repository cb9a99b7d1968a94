find_package(Eigen3 REQUIRED NO_MODULE)

ferry_add_test(kernels EVERY_WIDTH SOURCES atomics_test.cpp captures_test.cpp control_flow_test.cpp
               division_test.cpp eigen_test.cpp half_test.cpp large_launches_test.cpp library_types_test.cpp
               masked_lanes_test.cpp memory_test.cpp numbers_test.cpp
               private_arrays_test.cpp reductions_test.cpp rows_test.cpp sizes_test.cpp stencils_test.cpp tables_test.cpp
               ../maths/kernels_test.cpp)
target_link_libraries(kernels PRIVATE Eigen3::Eigen)

ferry_add_test(huge_sizes SOURCES huge_sizes_test.cpp)

# The plugin gets other IR from a debug build.
ferry_add_test(unoptimized SOURCES captures_test.cpp control_flow_test.cpp private_arrays_test.cpp
               ../errors/checks_test.cpp ../errors/exits_test.cpp)
target_compile_options(unoptimized PRIVATE -O0 -g)
