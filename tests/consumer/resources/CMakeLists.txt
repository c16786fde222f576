cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)
find_package(rafter REQUIRED)

add_library(kernels STATIC kernels.cu)
target_compile_options(kernels PRIVATE -O2 -std=c++17 -DPADDING=${PADDING} -DSUMS=${SUMS} -DNAME=${NAME})
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
else()
  set_source_files_properties(kernels.cu PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "-xhip;--offload-arch=gfx90a")
endif()

rafter_check_resources(kernels BLOCK 256 BASELINE resources.json ALLOW "decode: blocks=4")

add_library(budgets OBJECT budgets.cpp)
target_link_libraries(budgets PRIVATE kernels_resources)
