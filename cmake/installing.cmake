# Install rules, the CMake and pkg-config files, and the CPack archive.
include(CMakePackageConfigHelpers)

set(config_dir ${CMAKE_INSTALL_DATADIR}/cmake/rafter)
configure_package_config_file(cmake/rafter-config.cmake.in rafter-config.cmake INSTALL_DESTINATION ${config_dir}
                              PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_BINDIR)
write_basic_package_version_file(rafter-config-version.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
file(RELATIVE_PATH prefix_from_pc /${CMAKE_INSTALL_DATADIR}/pkgconfig /)
string(REGEX REPLACE "/$" "" prefix_from_pc "${prefix_from_pc}")
configure_file(cmake/rafter.pc.in rafter.pc @ONLY)

install(DIRECTORY include/rafter TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/rafter-config.cmake ${PROJECT_BINARY_DIR}/rafter-config-version.cmake
              cmake/rafter_targets.cmake cmake/rafter_checks.cmake cmake/rafter_support.cmake cmake/rafter_capture.cmake
              cmake/rafter_record.cmake
        DESTINATION ${config_dir})
install(FILES ${PROJECT_BINARY_DIR}/rafter.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)
install(CODE "execute_process(COMMAND [[${CMAKE_COMMAND}]] [[-DOUT=${PROJECT_BINARY_DIR}/single/rafter.hpp]]
                              -P [[${PROJECT_SOURCE_DIR}/cmake/single_header.cmake]] COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${PROJECT_BINARY_DIR}/single/rafter.hpp DESTINATION ${CMAKE_INSTALL_DATADIR}/rafter)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY include/manual DESTINATION ${CMAKE_INSTALL_DOCDIR}/include)  # where the README's links lead
if(TARGET rafter_cli)
  install(TARGETS rafter_cli)
  get_property(backends GLOBAL PROPERTY RAFTER_BACKENDS)
  install(FILES ${backends} DESTINATION lib/rafter OPTIONAL)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git/" "/build[^/]*/")
  include(CPack)
endif()
