file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(rls-tables STATIC ${sources})
target_link_libraries(rls-tables PUBLIC rls-plot-index)
