# Settings for rafter's own programs. Nothing here reaches a user's targets.
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

find_package(CLI11 CONFIG QUIET)
set(missing ${rafter_io_MISSING} ${rafter_fit_MISSING})
if(NOT TARGET CLI11::CLI11)
  list(APPEND missing CLI11)
endif()
if(missing)
  message(FATAL_ERROR "The rafter command needs ${missing}. On Debian or Ubuntu: apt install libfmt-dev nlohmann-json3-dev "
                      "libeigen3-dev libcli11-dev. -DRAFTER_BUILD_CLI=OFF -DRAFTER_BUILD_TESTS=OFF configures the headers alone.")
endif()
find_package(Threads REQUIRED)

add_library(rafter_warnings INTERFACE)
set(warnings -Wall -Wextra -Wpedantic -Wconversion -Wshadow $<$<BOOL:${RAFTER_WERROR}>:-Werror>)
target_compile_options(rafter_warnings INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${warnings}>")

add_library(rafter_own INTERFACE)
target_link_libraries(rafter_own INTERFACE rafter_warnings rafter::rafter)
target_include_directories(rafter_own INTERFACE ${PROJECT_SOURCE_DIR}/benchmarks)
if(RAFTER_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  target_compile_options(rafter_own INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${sanitizers}>")
  target_link_options(rafter_own INTERFACE ${sanitizers})
endif()

if(RAFTER_BUILD_GPU)
  find_program(RAFTER_NVCC nvcc HINTS ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin)
  find_program(RAFTER_HIPCC hipcc HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES bin)
endif()
