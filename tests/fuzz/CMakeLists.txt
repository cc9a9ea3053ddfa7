# Always compiled, so that they stay correct; a program only with -DRLS_FUZZ=ON.
add_library(rls-fuzz-targets OBJECT harness.c mutator.c s3.c settings.c system.c traces.c)
target_link_libraries(rls-fuzz-targets PUBLIC rls-documents rls-plot-request rls-launch rls-trace-proto)
if(RLS_FUZZ)
  target_compile_options(rls-fuzz-targets PRIVATE -fno-sanitize=fuzzer-no-link)
  set(recorder ${PROJECT_SOURCE_DIR}/capture/recorder) # librlscope hides these
  add_executable(rls-fuzz ${recorder}/kin.c ${recorder}/labels.c ${recorder}/libraries.c ${recorder}/notes.c
                          ${recorder}/place.c)
  target_include_directories(rls-fuzz PRIVATE ${PROJECT_SOURCE_DIR}/capture/include)
  target_link_libraries(rls-fuzz PRIVATE rls-fuzz-targets)
  target_link_options(rls-fuzz PRIVATE -fsanitize=fuzzer)
endif()
