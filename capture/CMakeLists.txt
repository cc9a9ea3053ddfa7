pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET GLOBAL libprotobuf-c)
find_program(PROTOC_C protoc-c REQUIRED)

# The messages of trace.proto: all that the recorder and its reader share.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${generated}/trace.pb-c.c ${generated}/trace.pb-c.h
  COMMAND ${PROTOC_C} --proto_path=${CMAKE_CURRENT_SOURCE_DIR} --c_out=${generated} trace.proto
  DEPENDS trace.proto)
add_library(rls-trace-proto STATIC ${generated}/trace.pb-c.c)
target_include_directories(rls-trace-proto SYSTEM PUBLIC ${generated})
target_link_libraries(rls-trace-proto PUBLIC PkgConfig::PROTOBUF_C)
set_target_properties(rls-trace-proto PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

add_library(
  rlscope SHARED
  recorder/api.c recorder/binding.c recorder/clock.c recorder/gpu.c recorder/host.c
  recorder/kin.c recorder/labels.c recorder/libraries.c
  recorder/lock.c recorder/notes.c recorder/place.c recorder/probe.c recorder/sampler.c recorder/samples.c
  recorder/session.c recorder/session-files.c recorder/session-start.c recorder/session-threads.c
  recorder/signal-stack.c recorder/track.c recorder/waking.c recorder/window.c recorder/writer.c)
target_include_directories(rlscope PUBLIC include)
target_compile_definitions(rlscope PRIVATE RLS_RELEASE="${PROJECT_VERSION}")
target_link_libraries(rlscope PRIVATE rls-trace-proto Threads::Threads rt)
# A push and its pop cross several files, and every call there shows in a job's time.
# CMake's own switch for this adds a flag that clang-tidy refuses.
# The signal handler reads thread-local variables, which under any other model can allocate.
target_compile_options(rlscope PRIVATE -O3 -fno-plt -ftls-model=initial-exec $<$<C_COMPILER_ID:GNU>:-flto=auto>)
target_link_options(rlscope PRIVATE $<$<C_COMPILER_ID:GNU>:-flto=auto>)
# The writer thread and the fork handlers outlive a dlclose().
target_link_options(rlscope PRIVATE LINKER:-z,nodelete)
# The signal handler must never enter the dynamic loader.
target_link_options(rlscope PRIVATE LINKER:-z,now)
set_target_properties(rlscope PROPERTIES C_VISIBILITY_PRESET hidden VERSION ${PROJECT_VERSION} SOVERSION 0
                                         PUBLIC_HEADER include/rlscope.h)
add_subdirectory(cuda)
add_subdirectory(python)

add_subdirectory(cluster)
add_subdirectory(utilization)
add_subdirectory(launch)

add_executable(rls-prof rls-prof.c)
target_link_libraries(rls-prof PRIVATE rls-launch)
add_executable(rls-util-sampler rls-util-sampler.c)
target_link_libraries(rls-util-sampler PRIVATE rls-launch)

install(TARGETS rlscope rls-prof rls-util-sampler)
