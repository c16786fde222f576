cmake_minimum_required(VERSION 3.22)

file(STRINGS include/rafter/version.hpp version_line REGEX "version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(rafter VERSION ${version} LANGUAGES CXX
        DESCRIPTION "Predicts what bounds a GPU or SIMD kernel, at compile time")

option(RAFTER_BUILD_CLI "Build the rafter command and its microbenchmarks" ${PROJECT_IS_TOP_LEVEL})
option(RAFTER_BUILD_GPU "Build the CUDA and HIP microbenchmarks where their compilers are found" ${PROJECT_IS_TOP_LEVEL})
option(RAFTER_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(RAFTER_INSTALL "Add install rules" ${PROJECT_IS_TOP_LEVEL})
option(RAFTER_WERROR "Treat warnings in rafter's own programs as errors" OFF)
option(RAFTER_SANITIZE "Build rafter's own programs with ASan and UBSan" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/rafter_targets.cmake)
include(cmake/rafter_checks.cmake)
rafter_define_targets("${PROJECT_SOURCE_DIR}/include")

if(RAFTER_BUILD_CLI OR RAFTER_BUILD_TESTS)
  include(cmake/developing.cmake)
  add_subdirectory(benchmarks)
endif()
if(RAFTER_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(RAFTER_INSTALL)
  include(cmake/installing.cmake)
endif()
