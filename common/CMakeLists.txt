add_custom_target(rls-version
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION}
          -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/version.c -P ${PROJECT_SOURCE_DIR}/cmake/version.cmake
  BYPRODUCTS version.c)

add_library(rls-common STATIC cli.c format.c live-file.c manual.c message.c output.c progress.c source-files.c
                              ${CMAKE_CURRENT_BINARY_DIR}/version.c)
add_dependencies(rls-common rls-version)
target_link_libraries(rls-common PUBLIC PkgConfig::GLIB m)

add_library(rls-out-of-memory OBJECT out-of-memory.c)
target_link_libraries(rls-out-of-memory PUBLIC rls-common ${CMAKE_DL_LIBS} Threads::Threads)
