pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw libelf)
add_library(
  rls-collection STATIC
  call-frames.c code-map.c events.c gpu-spans.c host-watch.c labels.c notes.c other-threads.c process.c
  process-naming.c readings.c run-folder.c server.c thread-info.c trace-file.c unrecorded.c unwind.c wakeup-cost.c)
target_link_libraries(rls-collection PUBLIC rls-channel rls-cluster rls-utilization rls-trace-proto PkgConfig::LIBDW)
