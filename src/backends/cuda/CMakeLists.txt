# HIP's module interface mirrors CUDA's driver interface, so the two back ends differ in one file.
add_library(ferry_cuda_and_hip OBJECT device.cpp discover.cpp driver.cpp stream.cpp)
target_include_directories(ferry_cuda_and_hip PRIVATE "${PROJECT_SOURCE_DIR}/include")
ferry_add_back_end(cuda cuda.cpp $<TARGET_OBJECTS:ferry_cuda_and_hip>)
ferry_add_back_end(hip ../hip/hip.cpp $<TARGET_OBJECTS:ferry_cuda_and_hip>)
