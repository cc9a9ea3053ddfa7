pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
find_library(CSV_LIBRARY csv REQUIRED)
# Only the headers: the library is loaded when an s3:// path is first used.
pkg_check_modules(CURL REQUIRED libcurl)

rls_embed_sql(indexer/sql)
rls_embed_sql(store/sql)
rls_embed_sql(query)
rls_embed_sql(export)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/rls-(index|export)\\.c$")
add_library(rls-plot-index STATIC ${sources})
target_link_libraries(rls-plot-index PUBLIC rls-common PkgConfig::SQLITE PkgConfig::JANSSON PRIVATE PkgConfig::ISAL)
target_link_libraries(rls-plot-index PRIVATE rls-trace-proto ${CSV_LIBRARY} m)
target_include_directories(rls-plot-index SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
target_link_libraries(rls-plot-index PRIVATE ${CMAKE_DL_LIBS})

# Every event passes through these files, which are optimised together at link time.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_AR AND NOT RLS_SANITIZE)
  file(GLOB hot analysis/*.c scan/*.c readers/trace-event.c readers/chrome/chrome.c readers/rls/frames.c
       readers/rls/spans.c)
  set_source_files_properties(${hot} PROPERTIES COMPILE_OPTIONS "-O3;-flto=auto;-fno-tree-slp-vectorize")
  set(CMAKE_AR ${CMAKE_C_COMPILER_AR})
  set(CMAKE_RANLIB ${CMAKE_C_COMPILER_RANLIB})
endif()

foreach(command rls-index rls-export)
  add_executable(${command} ${command}.c)
  target_link_libraries(${command} PRIVATE rls-plot-index)
  install(TARGETS ${command})
endforeach()
