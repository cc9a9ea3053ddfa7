# The Debian package, which `cpack` builds.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The rls maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Shows where the time of a training job goes")
set(CPACK_PACKAGE_DESCRIPTION "rls records a training job, indexes it beside other profilers' traces, and draws
figures and reports. This package has the commands, librlscope with its header,
the CUPTI plug-in and the Python package rlscope.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "fonts-inter | fonts-dejavu-core")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libcurl4 | libcurl4t64, ca-certificates")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3 (>= 3.10), bash-completion, fonts-noto-cjk")
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/cmake/debian/*)

# Lets the system's Python import rlscope without rls-prof, and record without rls-prof's PYTHONPATH.
file(READ ${PROJECT_SOURCE_DIR}/capture/python/rlscope.pth start)
file(WRITE ${PROJECT_BINARY_DIR}/deb/lib/python3/dist-packages/rlscope.pth "../../rls/python\n${start}")
set(CPACK_INSTALLED_DIRECTORIES ${PROJECT_BINARY_DIR}/deb usr)
include(CPack)
