add_library(rls-launch STATIC attempt.c calibration.c collector.c final-report.c folder.c job.c job-env.c plan.c
                              record.c rlscope-flags.c series.c task-reports.c window.c)
target_link_libraries(rls-launch PUBLIC rls-cluster rls-utilization)
target_compile_definitions(rls-launch PRIVATE RLS_LIBDIR="${CMAKE_INSTALL_LIBDIR}")
