if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
  message(FATAL_ERROR "The rafter command runs on Linux, on x86-64 and AArch64. The headers work anywhere: "
                      "configure with -DRAFTER_BUILD_CLI=OFF -DRAFTER_BUILD_TESTS=OFF.")
endif()
enable_language(ASM)

# One trip of a validation kernel's loop must stay one trip, in every build type.
set(RAFTER_KERNEL_FLAGS -O2 -ffp-contract=fast -fno-tree-vectorize -fno-tree-slp-vectorize -fno-unroll-loops
                        -fno-builtin -fno-strict-aliasing -falign-loops=64 -fno-sanitize=all)
set(RAFTER_KERNEL_FLAGS ${RAFTER_KERNEL_FLAGS} PARENT_SCOPE)
set(flags_avx2 -mavx2 -mfma)
set(flags_avx512 ${flags_avx2} -mavx512f -mavx512vl -mavx512bw -mavx512dq)
set(flags_avx512_popcount ${flags_avx512} -mavx512vpopcntdq)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(instruction_sets sse2 avx2 avx512 avx512_popcount)
else()
  set(instruction_sets neon)
endif()

# Compiling takes far longer than any run of the command, and each translation unit pays for its headers again.
# So each target is one unit, but for the sources that have flags of their own, which CMake keeps apart.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# So that the command runs from a copied folder, on a machine that lacks fmt.
add_compile_definitions(FMT_HEADER_ONLY)

add_library(rafter_cpu STATIC cpu/loops_${CMAKE_SYSTEM_PROCESSOR}.S cpu/host.cpp cpu/core_benchmarks.cpp
            cpu/memory_benchmarks.cpp cpu/measure_cpu.cpp validation/cases.cpp validation/run.cpp)
target_link_libraries(rafter_cpu PUBLIC rafter_own rafter::report Threads::Threads)
set_source_files_properties(cpu/memory_benchmarks.cpp PROPERTIES COMPILE_OPTIONS "-O2;-falign-loops=64")
set_source_files_properties(validation/cases.cpp PROPERTIES COMPILE_OPTIONS -O0)  # describes, and checks 48 KiB
foreach(set IN LISTS instruction_sets)
  add_library(rafter_kernels_${set} OBJECT validation/kernels.cpp)
  target_link_libraries(rafter_kernels_${set} PRIVATE rafter_own)
  target_compile_definitions(rafter_kernels_${set} PRIVATE RAFTER_KERNEL_TABLE=rafter_kernels_${set})
  set_source_files_properties(validation/kernels.cpp PROPERTIES COMPILE_OPTIONS "${RAFTER_KERNEL_FLAGS}")
  target_compile_options(rafter_kernels_${set} PRIVATE ${flags_${set}})
  target_sources(rafter_cpu PRIVATE $<TARGET_OBJECTS:rafter_kernels_${set}>)
endforeach()

add_library(rafter_gpu STATIC gpu/session.cpp gpu/calibration.cpp validation/gpu_cases.cpp validation/read_cases.cpp)
target_link_libraries(rafter_gpu PUBLIC rafter_own rafter::report ${CMAKE_DL_LIBS})
target_compile_options(rafter_gpu PRIVATE -O0)  # only the backends' code is timed

set(commands predict check check_binary compare rank kernels sweep devices calibrate fit validate resources profile reconcile
             inputs outputs files verdicts loops pages calibration gpu_validation)
list(TRANSFORM commands REPLACE ".+" "cli/\\0.cpp")
add_library(rafter_commands OBJECT ${commands})
target_link_libraries(rafter_commands PRIVATE rafter_own rafter::io)
add_library(rafter_numerics OBJECT cli/explaining.cpp cli/fitting.cpp)
target_link_libraries(rafter_numerics PRIVATE rafter_own rafter::fit)
add_library(rafter_compiled OBJECT cli/compiled.cpp)
target_link_libraries(rafter_compiled PRIVATE rafter_own rafter::io Threads::Threads)
add_subdirectory(record)
add_library(rafter_recording OBJECT cli/record.cpp cli/exports.cpp)
target_link_libraries(rafter_recording PRIVATE rafter_own rafter::io)
target_compile_definitions(rafter_recording PRIVATE RAFTER_TOOLKIT_LIBRARIES="${toolkit_libraries}")
add_library(rafter_arguments OBJECT cli/main.cpp)
target_link_libraries(rafter_arguments PRIVATE rafter_own CLI11::CLI11)
set_target_properties(rafter_cpu rafter_gpu rafter_commands rafter_numerics rafter_recording PROPERTIES UNITY_BUILD ON)

# Higher levels double the time to compile these, and gain little. Of the copies of an inline function the
# linker keeps the first, so the most optimised unit comes first.
target_compile_options(rafter_numerics PRIVATE $<$<CONFIG:Release>:-O1>)
target_compile_options(rafter_recording PRIVATE $<$<CONFIG:Release>:-O1>)
target_compile_options(rafter_commands PRIVATE $<$<CONFIG:Release>:-Og>)
target_compile_options(rafter_arguments PRIVATE -O0)
add_executable(rafter_cli $<TARGET_OBJECTS:rafter_compiled> $<TARGET_OBJECTS:rafter_numerics> $<TARGET_OBJECTS:rafter_recording>
               $<TARGET_OBJECTS:rafter_commands> $<TARGET_OBJECTS:rafter_arguments>)
add_executable(rafter::cli ALIAS rafter_cli)
set_target_properties(rafter_cli PROPERTIES OUTPUT_NAME rafter)
target_link_options(rafter_cli PRIVATE LINKER:--as-needed)
target_link_libraries(rafter_cli PRIVATE rafter_cpu rafter_gpu rafter::io)

# An optional library for profilers' files. It is linked statically where it can be, so that a copy of the command runs anywhere.
function(rafter_read_with package library)
  find_package(${package} QUIET)
  string(TOUPPER ${package} name)
  if(NOT ${package}_FOUND)
    message(STATUS "${package} was not found, so the command will not read the profilers' files that need it")
    return()
  endif()
  get_filename_component(folder ${${package}_LIBRARIES} DIRECTORY)
  find_library(RAFTER_${name}_LIBRARY NAMES lib${library}.a ${library} HINTS ${folder} NO_DEFAULT_PATH)
  target_compile_definitions(rafter_recording PRIVATE RAFTER_HAS_${name})
  target_include_directories(rafter_recording SYSTEM PRIVATE ${${package}_INCLUDE_DIRS})
  target_link_libraries(rafter_cli PRIVATE ${RAFTER_${name}_LIBRARY} ${CMAKE_DL_LIBS})
endfunction()
rafter_read_with(SQLite3 sqlite3)
rafter_read_with(ZLIB z)
add_dependencies(rafter_cli rafter_stand_ins)

add_executable(rafter_figures EXCLUDE_FROM_ALL figures/figures.cpp)
target_link_libraries(rafter_figures PRIVATE rafter_cpu ${CMAKE_DL_LIBS})

# The GPU backends are modules, compiled by custom commands: CMake 3.25 has neither C++20 for nvcc nor Debian's HIP.
include(${PROJECT_SOURCE_DIR}/cmake/gpu_targets.cmake)
foreach(language CUDA HIP)
  set(RAFTER_${language}_ARCHITECTURES "" CACHE STRING "By default CMAKE_${language}_ARCHITECTURES, or else every card")
  if(NOT RAFTER_${language}_ARCHITECTURES)
    set(RAFTER_${language}_ARCHITECTURES "${CMAKE_${language}_ARCHITECTURES}")
  endif()
endforeach()

function(rafter_add_backend name compiler)
  set(module ${PROJECT_BINARY_DIR}/lib/rafter/${name}.so)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/rafter)
  file(GLOB headers gpu/*.cuh gpu/backend.hpp validation/*.cuh validation/gpu_*.hpp ../include/rafter/trace/device_thread.hpp)
  add_custom_command(OUTPUT ${module} DEPENDS gpu/backend.cu ${headers} COMMENT "Building the ${name} backend" VERBATIM
                     COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/gpu/build_backend.sh ${CMAKE_CURRENT_SOURCE_DIR}/gpu/backend.cu ${module}
                             ${compiler} -std=c++20 -O2 -shared ${ARGN} -I${PROJECT_SOURCE_DIR}/include -I${CMAKE_CURRENT_SOURCE_DIR})
  add_custom_target(rafter_${name} ALL DEPENDS ${module})
  set_property(GLOBAL APPEND PROPERTY RAFTER_BACKENDS ${module})
endfunction()

if(RAFTER_WERROR)
  set(cuda_errors --Werror=all-warnings)
  set(hip_errors -Werror)
endif()
if(RAFTER_NVCC)
  rafter_cuda_targets(targets ${RAFTER_NVCC} "${RAFTER_CUDA_ARCHITECTURES}")
  rafter_add_backend(cuda ${RAFTER_NVCC} -Xcompiler=-fPIC ${targets} -Wno-deprecated-gpu-targets ${cuda_errors})
endif()
if(RAFTER_HIPCC)
  rafter_hip_targets(targets ${RAFTER_HIPCC} "${RAFTER_HIP_ARCHITECTURES}")
  # Clang cannot unroll a loop round a barrier, and would warn of it.
  rafter_add_backend(hip ${RAFTER_HIPCC} -fPIC ${targets} -Wall -Wno-pass-failed ${hip_errors})
endif()
