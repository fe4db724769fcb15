# `cpack`, in the build folder, makes a Debian package.
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT toise)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "toise learns a distance from labelled data. This package has its program,
library, plugins, headers and Lua module.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# dpkg-shlibdeps adds the other libraries, but would take any build of OpenBLAS.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libopenblas0-openmp, lua-argparse")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gnuplot-nox | gnuplot, lua5.4")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, gcc, openmpi-bin")
include(CPack)
