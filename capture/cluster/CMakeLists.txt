add_library(rls-cluster STATIC clock-skew.c host-clocks.c launcher-rank.c problems.c
                               remote-launch.c rendezvous.c shared-dir.c)
target_link_libraries(rls-cluster PUBLIC rls-channel rls-common PkgConfig::JANSSON m)
