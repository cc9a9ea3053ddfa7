add_library(rls-attach STATIC attach.c discovery.c process.c)
target_link_libraries(rls-attach PUBLIC rls-collection)
