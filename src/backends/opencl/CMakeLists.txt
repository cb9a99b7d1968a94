find_package(OpenCL REQUIRED)
ferry_add_back_end(opencl device.cpp discover.cpp host_state.cpp module.cpp platforms.cpp status.cpp stream.cpp
                   ../../runtime/host_memory.cpp)
target_link_libraries(ferry_opencl PRIVATE OpenCL::OpenCL)
