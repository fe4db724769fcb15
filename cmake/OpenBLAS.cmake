# Finds the OpenMP build of OpenBLAS, which alone runs serially inside a parallel loop. Debian keeps
# it in a folder of its own and prefers the pthread build, so libtoise names that folder. LAPACK is
# called through its Fortran symbols (declared in LAPACKE's lapack.h), which OpenBLAS holds itself.

find_library(TOISE_OPENBLAS NAMES openblaso openblas PATH_SUFFIXES openblas-openmp REQUIRED)
find_path(TOISE_CBLAS_INCLUDE cblas.h PATH_SUFFIXES openblas-openmp openblas REQUIRED)
find_path(TOISE_LAPACK_INCLUDE lapack.h PATH_SUFFIXES openblas lapacke REQUIRED)
get_filename_component(toise_openblas_folder ${TOISE_OPENBLAS} DIRECTORY)
