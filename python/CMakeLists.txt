# The Python package. Its C module uses the stable ABI, so one build serves Python 3.11 and later.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

add_library(python_core MODULE)
toise_sources(python_core binding/*.c)
target_link_libraries(python_core PRIVATE toise Python::Module)
set(package ${PROJECT_BINARY_DIR}/python/toise)
set_target_properties(python_core PROPERTIES
  PREFIX ""
  OUTPUT_NAME _core
  SUFFIX .abi3.so
  LIBRARY_OUTPUT_DIRECTORY ${package}
  INSTALL_RPATH "$ORIGIN/../../lib")

# With PYTHONPATH=BUILD/python, the package runs from the build folder.
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/toise toise/*.py)
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/toise/${module} ${package}/${module} SYMBOLIC)
endforeach()

# In a wheel the package's folder is the prefix. A wheel holds no links, so the library is there once,
# under its soname.
if(SKBUILD)
  set_target_properties(python_core PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
  set_target_properties(toise PROPERTIES VERSION ${PROJECT_VERSION_MAJOR})
  install(TARGETS python_core DESTINATION .)
  install(TARGETS toise LIBRARY DESTINATION lib NAMELINK_SKIP)
endif()
