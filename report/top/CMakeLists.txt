pkg_check_modules(NCURSES REQUIRED IMPORTED_TARGET ncursesw)
add_library(rls-live-view STATIC groups.c overview.c run-search.c screen.c snapshot.c stack-list.c status.c terminal.c
                                 watched-run.c)
target_link_libraries(rls-live-view PUBLIC rls-documents rls-trace-proto PRIVATE PkgConfig::NCURSES)
