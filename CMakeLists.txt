cmake_minimum_required(VERSION 3.18)

file(STRINGS core/include/toise/base.h version REGEX "define TOISE_VERSION")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(toise VERSION ${version} DESCRIPTION "Metric learning in C and Lua" LANGUAGES C)

option(TOISE_TESTS "Build the tests" OFF)
option(TOISE_WERROR "Treat the compiler's warnings as errors" OFF)
set(TOISE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(PkgConfig REQUIRED)
include(cmake/toise-functions.cmake)
include(cmake/Compiler.cmake)
include(cmake/OpenBLAS.cmake)

# The build folder has the layout of an installation, so both find their files in the same way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/toise)
foreach(folder data papers examples)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scripts/${folder}
       ${PROJECT_BINARY_DIR}/share/toise/${folder} SYMBOLIC)
endforeach()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME toise)
add_subdirectory(core)
add_subdirectory(kit)
add_subdirectory(plugins)
add_subdirectory(lua)
include(cmake/Install.cmake)
if(PROJECT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  include(cmake/Package.cmake)
endif()
if(TOISE_TESTS)
  add_subdirectory(tests)
endif()
