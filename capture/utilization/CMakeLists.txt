add_library(rls-utilization STATIC gpus.c host-sampler.c limits.c log.c nvml.c smi.c tree.c)
target_link_libraries(rls-utilization PUBLIC rls-channel rls-common ${CMAKE_DL_LIBS} m)
