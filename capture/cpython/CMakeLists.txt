# Reads CPython's own structures. It goes into librlscope, so it needs only libc.
add_library(rls-cpython STATIC code.c frames.c interpreter.c)
set_target_properties(rls-cpython PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
