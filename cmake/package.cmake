# What an installation holds besides the programs.
foreach(command ${RLS_COMMANDS})
  set(page ${PROJECT_BINARY_DIR}/manuals/${command}.1)
  set(completion ${PROJECT_BINARY_DIR}/manuals/${command})
  add_custom_command(OUTPUT ${page} ${completion}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/manuals
    COMMAND ${command} --print-manual > ${page}
    COMMAND ${command} --print-completion > ${completion}
    DEPENDS ${command})
  list(APPEND manuals ${page})
  install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${completion} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endforeach()
add_custom_target(rls-manuals ALL DEPENDS ${manuals})
if(NOT SKBUILD)
  install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR})
endif()

# Both find the library relative to themselves, so an installation can be moved.
file(RELATIVE_PATH RLS_LIB_TO_INCLUDE ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/rlscope.pc.in rlscope.pc @ONLY)
configure_file(cmake/rlscope-config.cmake.in package/rlscope-config.cmake @ONLY)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(package/rlscope-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/rlscope.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/rlscope)
