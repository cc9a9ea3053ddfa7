file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(rls-figures STATIC ${sources})
target_link_libraries(rls-figures PUBLIC rls-chart)
