set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
find_package(CLI11 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(GTest REQUIRED)
find_library(STB_LIBRARY stb REQUIRED)
find_library(EXIF_LIBRARY exif REQUIRED)

add_library(example_common STATIC common/image_file.cpp common/program.cpp)
target_include_directories(example_common PUBLIC .)
target_link_libraries(example_common PUBLIC Ferry::runtime PRIVATE CLI11::CLI11 "${STB_LIBRARY}" "${EXIF_LIBRARY}")

foreach(name mandelbrot black_scholes nbody life kmeans image_filter matmul wave fft)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE example_common)
  ferry_use_plugin(${name})
endforeach()

# These flags are for the serial and OpenMP loops. Ferry's kernels are compiled for the CPU at run time.
target_compile_options(mandelbrot PRIVATE -O3 -march=native -fno-math-errno)
target_link_libraries(mandelbrot PRIVATE OpenMP::OpenMP_CXX)

# Runs a command, whose output must match PATTERN.
function(add_example_test name pattern)
  add_test(NAME examples.${name} COMMAND ${ARGN})
  set_tests_properties(examples.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${pattern}")
endfunction()

add_example_test(mandelbrot "give the same picture.*Saved .*mandelbrot.png" mandelbrot --width 97 --height 61)
add_example_test(black_scholes " 10\\.4506 +0\\.2000.*off by 0\\.000000" black_scholes --options 1001)
add_example_test(nbody "Energy changed by 0\\.0.*Saved" nbody --bodies 101 --steps 50 --size 64)
# The R-pentomino has 121 cells in generation 100.
add_example_test(life "^121 cells are alive.*Saved"
                 life --pattern r-pentomino --width 101 --height 90 --generations 100)
add_example_test(kmeans "Converged.*spread of 0\\.030,.*Saved" kmeans --points 5001 --dimension 3 -k 4 --size 64)
add_example_test(matmul "error is 0\\.00000" matmul --rows 37 --depth 50 --columns 71)
add_example_test(wave "Energy changed by 0\\.00.*Saved" wave --size 45 --steps 80)
add_example_test(fft "at 0\\.125 of.*off by 0\\.00000.*Saved" fft --length 128 --frames 20)
add_example_test(bad_size "--width: '0' is not a whole number from 1 to 16384" mandelbrot --width 0)
add_example_test(too_many_clusters "must not be more than --points" kmeans --points 3 -k 4)

add_executable(image_filter_test test/image_filter_test.cpp)
target_compile_definitions(image_filter_test PRIVATE IMAGE_FILTER="$<TARGET_FILE:image_filter>")
target_link_libraries(image_filter_test PRIVATE example_common GTest::gmock GTest::gtest_main)
add_dependencies(image_filter_test image_filter)
add_test(NAME examples.image_filter COMMAND image_filter_test)
