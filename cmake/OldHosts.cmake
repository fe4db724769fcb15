# A host that was built for toise 1 asks the system for libtoise.so.1, so none of toise's code can
# refuse it. This library of that name is empty, and needs another whose name is the advice. That
# one is never installed: the system refuses the host, and prints the name.

file(CONFIGURE OUTPUT empty.c CONTENT "typedef int nothing;\n")

add_library(rebuild_advice SHARED ${PROJECT_BINARY_DIR}/empty.c)
target_link_options(rebuild_advice PRIVATE
  "LINKER:-soname,libtoise.so.1 is gone: rebuild this against toise ${PROJECT_VERSION_MAJOR}")
set_target_properties(rebuild_advice PROPERTIES
  NO_SONAME ON
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/advice)

add_library(old_hosts MODULE ${PROJECT_BINARY_DIR}/empty.c)
add_dependencies(old_hosts rebuild_advice)
target_link_libraries(old_hosts PRIVATE -Wl,--no-as-needed $<TARGET_FILE:rebuild_advice>)
set_target_properties(old_hosts PROPERTIES OUTPUT_NAME toise SUFFIX .so.1 SKIP_BUILD_RPATH ON)
install(TARGETS old_hosts DESTINATION lib)
