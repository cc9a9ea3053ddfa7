# Always compiled, so that they stay correct; a program only with -DRLS_FUZZ=ON.
add_library(rls-fuzz-targets OBJECT harness.c live.c mutator.c s3.c settings.c system.c traces.c)
target_link_libraries(rls-fuzz-targets PUBLIC rls-documents rls-live-view rls-plot-request rls-launch rls-trace-proto)
if(RLS_FUZZ)
  target_compile_options(rls-fuzz-targets PRIVATE -fno-sanitize=fuzzer-no-link)
  add_executable(rls-fuzz)
  target_link_libraries(rls-fuzz PRIVATE rls-fuzz-targets)
  target_link_options(rls-fuzz PRIVATE -fsanitize=fuzzer)
endif()
