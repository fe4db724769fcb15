# libtoise holds a copy of OpenBLAS and of its LAPACK, so their licence notices go wherever it goes.
# No wheel, rock or Debian package is made without them. scripts/wheel adds those of other libraries.

set(notices ${PROJECT_BINARY_DIR}/share/doc/toise/licenses)
execute_process(
  COMMAND bash ${PROJECT_SOURCE_DIR}/cmake/copy-notices ${notices}
          libopenblas=${TOISE_OPENBLAS_ARCHIVE} liblapack=${TOISE_LAPACK_INCLUDE}/lapack.h
  RESULT_VARIABLE failed ERROR_VARIABLE complaint)

set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_BINARY_DIR}/require-notices.cmake)
file(WRITE ${CPACK_PROJECT_CONFIG_FILE} "")
if(failed AND (SKBUILD OR TOISE_ROCK))
  message(FATAL_ERROR "${complaint}")
elseif(failed)
  message(STATUS "This build cannot be packaged. ${complaint}")
  file(WRITE ${CPACK_PROJECT_CONFIG_FILE} "message(FATAL_ERROR [==[${complaint}]==])\n")
endif()

if(SKBUILD)
  install(DIRECTORY ${notices} DESTINATION ${SKBUILD_METADATA_DIR})
else()
  install(DIRECTORY ${notices} DESTINATION share/doc/toise)
endif()
