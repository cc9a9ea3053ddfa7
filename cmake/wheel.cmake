# What `pip install .` adds to the usual installation: the package in site-packages, with the library beside its
# extension. rls-prof keeps its own copy, which it gives to any interpreter.
if(NOT TARGET rls-python-core)
  message(FATAL_ERROR "The package needs Python's headers: install python3-dev")
endif()
get_target_property(from_prefix rls-python-core INSTALL_RPATH)
set_property(TARGET rls-python-core PROPERTY INSTALL_RPATH "$ORIGIN" ${from_prefix})
# A wheel holds each symbolic link as a copy.
set_property(TARGET rlscope PROPERTY VERSION)
install(TARGETS rls-python-core DESTINATION ${SKBUILD_PLATLIB_DIR}/rlscope)
install(PROGRAMS $<TARGET_FILE:rlscope> DESTINATION ${SKBUILD_PLATLIB_DIR}/rlscope
        RENAME $<TARGET_SONAME_FILE_NAME:rlscope>)
# With these, a child that has lost rls-prof's PYTHONPATH is recorded all the same.
install(FILES ${PROJECT_SOURCE_DIR}/capture/python/rlscope.pth ${PROJECT_SOURCE_DIR}/capture/python/_rlscope_start.py
        DESTINATION ${SKBUILD_PLATLIB_DIR})
