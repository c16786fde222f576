# The script behind rafter_check_resources.
#
#   cmake -P rafter_capture.cmake -- compile COMMAND...         runs a compiler, and keeps its report beside the object
#   cmake -P rafter_capture.cmake -- read OBJECT... --then COMMAND...   runs COMMAND on those objects' reports
cmake_minimum_required(VERSION 3.22)

set(mode "${CMAKE_ARGV4}")
set(command "")
set(reports "")
set(previous "")
math(EXPR last "${CMAKE_ARGC} - 1")
foreach(i RANGE 5 ${last})
  set(argument "${CMAKE_ARGV${i}}")
  if(mode STREQUAL "read")
    if(argument STREQUAL "--then")
      set(mode "run")
    elseif(EXISTS "${argument}.resources" AND "${argument}.resources" IS_NEWER_THAN "${argument}")
      list(APPEND reports "${argument}.resources")
    elseif(EXISTS "${argument}")
      file(STRINGS "${argument}" device_code REGEX "nv_fatbin|nv_relfatbin|hip_fatbin" LIMIT_COUNT 1)
      if(device_code)
        message(FATAL_ERROR "rafter_check_resources: ${argument} has GPU code, but its report is missing or out of date. "
                            "Delete the object and build again. If the generator is neither Make nor Ninja, give REPORTS.")
      endif()
    endif()
    continue()
  endif()
  if(previous STREQUAL "-o")
    set(object "${argument}")
  endif()
  set(previous "${argument}")
  string(APPEND command " [==[${argument}]==]")  # keeps semicolons and empty arguments
  string(APPEND command_line " ${argument}")
endforeach()

if(mode STREQUAL "run")
  if(NOT reports)
    message(FATAL_ERROR "rafter_check_resources found no report: the target has no CUDA or HIP source, or the "
                        "generator is neither Make nor Ninja. Give the compiler's logs as REPORTS.")
  endif()
  foreach(report IN LISTS reports)
    file(STRINGS "${report}" compiled_with LIMIT_COUNT 1)
    if(compiled_with MATCHES " (-rdc[= ]true|-dc|--device-c|--relocatable-device-code[= ]true|-fgpu-rdc)( |$)")
      message(FATAL_ERROR "rafter_check_resources: with separable compilation only the linker knows a kernel's registers "
                          "and shared memory. Give the output of `cuobjdump -res-usage` or `-Xnvlink -v` as REPORTS.")
    elseif(compiled_with MATCHES "code=\\[?(compute|lto)_" AND NOT compiled_with MATCHES "[=,[]sm_[0-9]")
      message(FATAL_ERROR "rafter_check_resources: ${report} is of an object with no machine code, so its kernels have no "
                          "figures yet. Give its target a real architecture.")
    endif()
  endforeach()
  cmake_language(EVAL CODE "execute_process(COMMAND ${command} \${reports} RESULT_VARIABLE status)")
else()
  cmake_language(EVAL CODE "execute_process(COMMAND ${command} RESULT_VARIABLE status ERROR_VARIABLE report)")
  file(WRITE "${object}.resources" "${command_line}\n${report}")  # AMD's remarks name no target; the command does
  if(NOT status EQUAL 0 OR report MATCHES "warning")
    message(NOTICE "${report}")
  endif()
endif()
if(NOT status EQUAL 0)
  message(FATAL_ERROR "failed with status ${status}")
endif()
