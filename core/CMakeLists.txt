find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)

add_library(toise SHARED)
add_library(toise::toise ALIAS toise)
toise_sources(toise src/*.c)
target_include_directories(toise
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  PRIVATE src)
target_include_directories(toise SYSTEM PRIVATE ${TOISE_CBLAS_INCLUDE} ${TOISE_LAPACK_INCLUDE})
target_link_libraries(toise
  PUBLIC m
  PRIVATE ${TOISE_OPENBLAS} OpenMP::OpenMP_C Threads::Threads ${CMAKE_DL_LIBS})
# nodelete: unloading the library would take libgomp from under its live threads.
target_link_options(toise PRIVATE LINKER:-z,nodelete)
set_target_properties(toise PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  INSTALL_RPATH ${toise_openblas_folder})
