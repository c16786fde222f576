# What the checks share: their arguments, the command that runs them, and the parts of a target.
include_guard(GLOBAL)
cmake_policy(VERSION 3.22)

# Sets `out` to those of `keywords` that are followed by nothing, or by an empty string, in the caller's ARGV.
function(_rafter_keywords_without_value out keywords arguments)
  set(empty "")
  set(previous "")
  foreach(argument IN LISTS arguments ITEMS "")
    if(previous IN_LIST keywords AND (argument STREQUAL "" OR argument IN_LIST keywords))
      list(APPEND empty ${previous})
    endif()
    set(previous "${argument}")
  endforeach()
  set(${out} "${empty}" PARENT_SCOPE)
endfunction()

# Defines rafter::cli, built apart from the user's project so that none of its flags reach it.
function(_rafter_build_command source)
  set(folder ${CMAKE_BINARY_DIR}/rafter/command)
  set(settings "")
  set(passed CMAKE_MAKE_PROGRAM CMAKE_PREFIX_PATH fmt_DIR nlohmann_json_DIR Eigen3_DIR CLI11_DIR)
  if(NOT CMAKE_CROSSCOMPILING AND NOT CMAKE_CXX_COMPILER MATCHES "hipcc|nvcc")
    list(APPEND passed CMAKE_CXX_COMPILER)
  endif()
  foreach(name IN LISTS passed)
    if(${name})
      string(APPEND settings "set(${name} [==[${${name}}]==] CACHE STRING \"\")\n")
    endif()
  endforeach()
  file(CONFIGURE OUTPUT ${folder}/settings.cmake CONTENT "@settings@" @ONLY)
  string(REPLACE " Multi-Config" "" generator "${CMAKE_GENERATOR}")
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  file(GLOB_RECURSE sources ${source}/include/rafter/* ${source}/benchmarks/*pp)
  add_custom_command(
    OUTPUT ${folder}/bin/rafter DEPENDS ${sources} VERBATIM USES_TERMINAL
    COMMENT "Building the rafter command, once. Set RAFTER_COMMAND to use one that is built already"
    COMMAND ${CMAKE_COMMAND} -S ${source} -B ${folder} -G ${generator} -C ${folder}/settings.cmake -DCMAKE_BUILD_TYPE=Release
            -DRAFTER_BUILD_GPU=OFF -DRAFTER_BUILD_TESTS=OFF -DRAFTER_INSTALL=OFF --log-level=WARNING
    COMMAND ${CMAKE_COMMAND} -E env --unset=MAKEFLAGS ${CMAKE_COMMAND} --build ${folder} --target rafter_cli --parallel ${cores}
    COMMAND ${CMAKE_COMMAND} -E touch_nocreate ${folder}/bin/rafter)
  add_custom_target(rafter_command DEPENDS ${folder}/bin/rafter)
  add_executable(rafter::cli IMPORTED GLOBAL)
  set_target_properties(rafter::cli PROPERTIES IMPORTED_LOCATION ${folder}/bin/rafter)
  add_dependencies(rafter::cli rafter_command)
endfunction()

# Sets `out` to the rafter command: this build's or the installed package's, RAFTER_COMMAND, one on the PATH, or
# else one that is built from the source.
function(_rafter_find_command out)
  if(NOT TARGET rafter::cli)
    find_program(RAFTER_COMMAND rafter)
    set(help --binary)
    if(EXISTS "${RAFTER_COMMAND}")
      execute_process(COMMAND ${RAFTER_COMMAND} check --help OUTPUT_VARIABLE help ERROR_QUIET)
    endif()
    if(RAFTER_COMMAND AND help MATCHES "--binary")  # 0.1.0 lacks that, and other flags that the checks use
      set(${out} ${RAFTER_COMMAND} PARENT_SCOPE)
      return()
    endif()
    get_filename_component(source ${CMAKE_CURRENT_FUNCTION_LIST_DIR} DIRECTORY)
    if(NOT EXISTS ${source}/benchmarks/cli)
      message(FATAL_ERROR "This check needs the rafter command, and this copy of rafter has neither it nor its source, and no other is new enough. "
                          "Install rafter with RAFTER_BUILD_CLI on, or set RAFTER_COMMAND to the command.")
    endif()
    _rafter_build_command(${source})
  endif()
  set(${out} $<TARGET_FILE:rafter::cli> PARENT_SCOPE)
endfunction()

# Sets `out` to `target` and this project's libraries of these `types` whose objects end up in it.
function(_rafter_parts_of out target types)
  set(parts "")
  set(seen "")
  set(open ${target})
  while(open)
    list(POP_FRONT open name)
    get_property(aliased TARGET ${name} PROPERTY ALIASED_TARGET)
    if(aliased)
      set(name ${aliased})
    endif()
    get_property(imported TARGET ${name} PROPERTY IMPORTED)
    get_property(type TARGET ${name} PROPERTY TYPE)
    if(imported OR name IN_LIST seen)
      continue()
    endif()
    list(APPEND seen ${name})
    if(name STREQUAL target OR type IN_LIST types)
      list(APPEND parts ${name})
    endif()
    get_property(sources TARGET ${name} PROPERTY INTERFACE_SOURCES)
    get_property(links TARGET ${name} PROPERTY INTERFACE_LINK_LIBRARIES)
    if(name STREQUAL target OR (type STREQUAL "STATIC_LIBRARY" AND type IN_LIST types))
      get_property(own TARGET ${name} PROPERTY SOURCES)
      list(APPEND sources ${own})
      get_property(links TARGET ${name} PROPERTY LINK_LIBRARIES)
    elseif(NOT "STATIC_LIBRARY" IN_LIST types)
      set(links "")  # only a direct link brings an OBJECT library's objects
    endif()
    string(REGEX MATCHALL "TARGET_OBJECTS:[^>]+" objects "${sources}")
    string(REGEX MATCHALL "[A-Za-z0-9_.+-]+(::[A-Za-z0-9_.+-]+)*" words "${links};${objects}")
    foreach(word IN LISTS words)
      if(TARGET ${word})
        list(APPEND open ${word})
      endif()
    endforeach()
  endwhile()
  set(${out} ${parts} PARENT_SCOPE)
endfunction()

# Calls `function` with `target` once the whole project has been read, since a target may get its parts at any time.
function(_rafter_call_at_end function target)
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [==[${CMAKE_SOURCE_DIR}]==] CALL ${function} ${target})")
endfunction()

# A check runs in every build, which takes milliseconds if nothing has changed, so that a failure is never stale or
# skipped. The other arguments are add_custom_target's.
function(_rafter_add_check name target)
  add_custom_target(${name} ${ARGN} COMMAND_EXPAND_LISTS VERBATIM)
  add_dependencies(${name} ${target})
  if(TARGET rafter_command)
    add_dependencies(${name} rafter_command)
  endif()
endfunction()

# The target `name` gives those that link it the header that `check` writes into `folder`.
function(_rafter_add_header name folder check)
  add_library(${name} INTERFACE)
  target_include_directories(${name} INTERFACE ${folder})
  target_link_libraries(${name} INTERFACE rafter::rafter)
  add_dependencies(${name} ${check})
endfunction()
