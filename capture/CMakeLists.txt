pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET GLOBAL libprotobuf-c)
find_program(PROTOC_C protoc-c REQUIRED)

# The messages of trace.proto and live.proto: all that the collector and its readers share.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${generated}/trace.pb-c.c ${generated}/trace.pb-c.h ${generated}/live.pb-c.c ${generated}/live.pb-c.h
  COMMAND ${PROTOC_C} --proto_path=${CMAKE_CURRENT_SOURCE_DIR} --c_out=${generated} trace.proto live.proto
  DEPENDS trace.proto live.proto)
add_library(rls-trace-proto STATIC ${generated}/trace.pb-c.c ${generated}/live.pb-c.c)
target_include_directories(rls-trace-proto SYSTEM PUBLIC ${generated})
target_link_libraries(rls-trace-proto PUBLIC PkgConfig::PROTOBUF_C)

add_subdirectory(cpython)
add_subdirectory(channel)
add_subdirectory(recorder)
add_subdirectory(cuda)
add_subdirectory(python)
add_subdirectory(cluster)
add_subdirectory(utilization)
add_subdirectory(collector)
add_subdirectory(attach)
add_subdirectory(launch)

add_executable(rls-collector rls-collector.c)
target_link_libraries(rls-collector PRIVATE rls-collection)
add_executable(rls-prof rls-prof.c launch/running-job.c)
target_link_libraries(rls-prof PRIVATE rls-attach rls-launch)
add_executable(rls-util-sampler rls-util-sampler.c)
target_link_libraries(rls-util-sampler PRIVATE rls-launch)

install(TARGETS rls-collector rls-prof rls-util-sampler)
