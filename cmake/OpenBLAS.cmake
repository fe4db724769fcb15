# BLAS and LAPACK come from OpenBLAS: its serial build, or else its pthreads build, whose threads are
# never started. It is linked statically and hidden, so that a host's own BLAS can neither replace nor
# disturb it. This makes the target toise_blas.

find_library(TOISE_OPENBLAS_ARCHIVE libopenblas.a PATH_SUFFIXES openblas-serial REQUIRED)
find_path(TOISE_OPENBLAS_INCLUDE cblas.h PATH_SUFFIXES openblas-serial openblas REQUIRED)
find_path(TOISE_LAPACK_INCLUDE lapack.h PATH_SUFFIXES openblas lapacke REQUIRED)

# toise replaces OpenBLAS's start-up. A build for one processor then never learns its block sizes,
# and hangs. Reading the symbols takes seconds, so an archive that has passed is remembered.
file(TIMESTAMP ${TOISE_OPENBLAS_ARCHIVE} changed)
if(NOT TOISE_OPENBLAS_PASSED STREQUAL "${TOISE_OPENBLAS_ARCHIVE} ${changed}")
  execute_process(COMMAND ${CMAKE_NM} --extern-only --defined-only ${TOISE_OPENBLAS_ARCHIVE}
                  OUTPUT_VARIABLE symbols ERROR_QUIET)
  if(NOT symbols MATCHES " gotoblas_dynamic_init\n")
    message(FATAL_ERROR "${TOISE_OPENBLAS_ARCHIVE} is not an OpenBLAS built with DYNAMIC_ARCH=1. "
                        "Name one that is with -DTOISE_OPENBLAS_ARCHIVE=FILE.")
  endif()
  unset(symbols)
  set(TOISE_OPENBLAS_PASSED "${TOISE_OPENBLAS_ARCHIVE} ${changed}" CACHE INTERNAL "")
endif()

# In the copy that is linked, these names lead to core/src/linalg/openblas.c.
set(archive ${PROJECT_BINARY_DIR}/libtoise_blas.a)
add_custom_command(OUTPUT ${archive}
  COMMAND ${CMAKE_OBJCOPY} --weaken-symbol=blas_memory_alloc --weaken-symbol=blas_memory_free
          --weaken-symbol=gotoblas_init --weaken-symbol=gotoblas_quit
          --redefine-sym malloc=blas_malloc --redefine-sym free=blas_free
          --redefine-sym _gfortran_concat_string=blas_concatenate
          ${TOISE_OPENBLAS_ARCHIVE} ${archive}
  DEPENDS ${TOISE_OPENBLAS_ARCHIVE})
add_custom_target(toise_blas_archive DEPENDS ${archive})

add_library(toise_blas INTERFACE)
add_dependencies(toise_blas toise_blas_archive)
target_include_directories(toise_blas SYSTEM INTERFACE ${TOISE_OPENBLAS_INCLUDE}
                           ${TOISE_LAPACK_INCLUDE})
target_link_libraries(toise_blas INTERFACE ${archive})
target_link_options(toise_blas INTERFACE LINKER:--exclude-libs,libtoise_blas.a)
# The OpenMP build of OpenBLAS will not do: this refuses it when linking, not when loading.
if(NOT TOISE_SANITIZE)
  target_link_options(toise_blas INTERFACE LINKER:--no-undefined)
endif()
