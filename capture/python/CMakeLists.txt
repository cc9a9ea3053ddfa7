# The package rlscope, whole, in python/ of the build folder. The extension uses the limited API, so the headers
# of any CPython from 3.10 on give a binary for all of them.
if(EXISTS "${RLS_PYTHON}" AND NOT Python3_EXECUTABLE)
  set(Python3_EXECUTABLE ${RLS_PYTHON})
endif()
find_package(Python3 3.10 COMPONENTS Interpreter Development.Module)
if(NOT Python3_FOUND)
  message(WARNING "Python's headers (python3-dev) were not found, so this build cannot record Python jobs")
  return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/rlscope)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/rlscope rlscope/*)
list(FILTER sources EXCLUDE REGEX "__pycache__")
foreach(source ${sources})
  add_custom_command(
    OUTPUT ${package}/${source}
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/rlscope/${source} ${package}/${source}
    DEPENDS rlscope/${source})
endforeach()
list(TRANSFORM sources PREPEND ${package}/ OUTPUT_VARIABLE copies)
add_custom_target(rls-python-sources ALL DEPENDS ${copies})

add_library(rls-python-core MODULE callees.c guards.c hook.c module.c operation.c stack.c thread.c wrapper.c)
target_sources(rls-python-core PRIVATE call-hook.c function-slot.c function-table.c hook-effects.c hook-type.c)
target_sources(rls-python-core PRIVATE builtin-hook.c dispatch.c interpreter.c pending-work.c schedulers.c shortcuts.c)
target_sources(rls-python-core PRIVATE batches.c progress.c step-loops.c step-names.c step-objects.c steps.c)
target_link_libraries(rls-python-core PRIVATE rlscope Python3::Module Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(rls-python-core PRIVATE RLS_RELEASE="${PROJECT_VERSION}")
# These keep the code of a hooked call together: see capture/channel/hints.h.
target_compile_options(rls-python-core PRIVATE -fno-plt -ftls-model=initial-exec $<$<C_COMPILER_ID:GNU>:-flto=auto>)
target_link_options(rls-python-core PRIVATE $<$<C_COMPILER_ID:GNU>:-flto=auto>)
set_target_properties(
  rls-python-core
  PROPERTIES PREFIX "" OUTPUT_NAME _core SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package}
             C_VISIBILITY_PRESET hidden INSTALL_RPATH "$ORIGIN/../../../../${CMAKE_INSTALL_LIBDIR}")

install(DIRECTORY rlscope DESTINATION lib/rls/python PATTERN __pycache__ EXCLUDE)
install(FILES _rlscope_start.py DESTINATION lib/rls/python)
install(TARGETS rls-python-core DESTINATION lib/rls/python/rlscope)
