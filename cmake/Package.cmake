# `cpack`, in the build folder, makes the Debian package toise. If Open MPI was found, it also makes
# toise-mpi, so that toise itself does not depend on that.

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT toise)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_DEBIAN_TOISE_PACKAGE_NAME toise)
set(CPACK_DEBIAN_TOISE_DESCRIPTION "toise learns a distance from labelled data. This package has its
program, library, plugins, headers and Lua module.")
# CPack's own GENERATE_SHLIBS would warn of every plugin, since those have no soname.
set(control ${PROJECT_BINARY_DIR}/debian)
file(WRITE ${control}/shlibs "libtoise ${PROJECT_VERSION_MAJOR} toise (>= ${PROJECT_VERSION})\n")
file(WRITE ${control}/triggers "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_TOISE_PACKAGE_CONTROL_EXTRA ${control}/shlibs ${control}/triggers)
# dpkg-shlibdeps adds the other libraries.
set(CPACK_DEBIAN_TOISE_PACKAGE_DEPENDS lua-argparse)
set(CPACK_DEBIAN_TOISE_PACKAGE_RECOMMENDS "gnuplot-nox | gnuplot, lua5.4")
set(CPACK_DEBIAN_TOISE_PACKAGE_SUGGESTS "cmake, gcc, make, liblua5.4-dev, toise-mpi")

set(CPACK_DEBIAN_MPI_DESCRIPTION "This package lets mpirun share an experiment between ranks.")
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "toise (= ${PROJECT_VERSION}), openmpi-bin")

include(CPack)
