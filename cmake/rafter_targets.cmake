# The library's targets. A source tree and an installed package define them the same way, from this file.
#
#   rafter::rafter  the constexpr core; depends on nothing
#   rafter::report  text, SVG and HTML (fmt)
#   rafter::io      JSON, headers, assembly, compiler and profiler reports (nlohmann-json, fmt)
#   rafter::sqlite  profilers' SQLite files (SQLite3, and those of rafter::io)
#   rafter::fit     points to a device (Eigen)
#   rafter::catch2  matchers (Catch2 v2 or v3, fmt)
#   rafter::record  lets `rafter record` record a program (from rafter_record.cmake)
#
# A part exists where its libraries are found. Nothing is downloaded.

# Arguments after `name` are pairs of a package and its target.
macro(_rafter_define_part name)
  set(_rafter_pairs ${ARGN})
  set(_rafter_links "")
  set(rafter_${name}_MISSING "")
  while(_rafter_pairs)
    list(POP_FRONT _rafter_pairs _rafter_package _rafter_target)
    if(NOT TARGET ${_rafter_target})
      if(_rafter_package STREQUAL "SQLite3")  # which CMake's own module finds
        find_package(SQLite3 QUIET)
      else()
        find_package(${_rafter_package} CONFIG QUIET)
      endif()
    endif()
    if(NOT TARGET ${_rafter_target})
      list(APPEND rafter_${name}_MISSING ${_rafter_package})
    endif()
    list(APPEND _rafter_links ${_rafter_target})
  endwhile()
  if(NOT rafter_${name}_MISSING AND NOT TARGET rafter::${name})
    add_library(rafter::${name} INTERFACE IMPORTED GLOBAL)
    target_link_libraries(rafter::${name} INTERFACE rafter::rafter ${_rafter_links})
  endif()
endmacro()

macro(rafter_define_targets include_dir)
  if(NOT TARGET rafter::rafter)
    add_library(rafter::rafter INTERFACE IMPORTED GLOBAL)
    target_include_directories(rafter::rafter INTERFACE "${include_dir}")
    target_compile_features(rafter::rafter INTERFACE cxx_std_20)
    # Not a system header: compilers would then hide the lines that explain a broken budget.
    set_target_properties(rafter::rafter PROPERTIES SYSTEM FALSE IMPORTED_NO_SYSTEM TRUE)
    # CMake before 3.25.2 knows no C++20 for nvcc, and no version passes cxx_std_20 on to it reliably.
    target_compile_options(rafter::rafter INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>")
  endif()
  _rafter_define_part(report fmt fmt::fmt)
  _rafter_define_part(io fmt fmt::fmt nlohmann_json nlohmann_json::nlohmann_json)
  _rafter_define_part(sqlite fmt fmt::fmt nlohmann_json nlohmann_json::nlohmann_json SQLite3 SQLite::SQLite3)
  _rafter_define_part(fit Eigen3 Eigen3::Eigen)
  _rafter_define_part(catch2 fmt fmt::fmt Catch2 Catch2::Catch2)
endmacro()
