# The runtime: the lower half of libtoise.

find_package(Threads REQUIRED)

add_library(toise_core STATIC)
toise_sources(toise_core src/*.c)
# The kit's public headers are on the path only because the headers of the kinds include some of
# them, for the convenience of plugins.
target_include_directories(toise_core PUBLIC include src PRIVATE ../kit/include)
target_link_libraries(toise_core PUBLIC m Threads::Threads ${CMAKE_DL_LIBS})

# Linking the runtime alone fails if it calls anything in the kit.
if(TOISE_TESTS AND NOT TOISE_SANITIZE)
  file(CONFIGURE OUTPUT alone.c CONTENT "typedef int no_code;\n")
  add_library(toise_core_alone MODULE ${CMAKE_CURRENT_BINARY_DIR}/alone.c)
  target_link_libraries(toise_core_alone PRIVATE -Wl,--whole-archive toise_core
                                                 -Wl,--no-whole-archive)
  target_link_options(toise_core_alone PRIVATE LINKER:--no-undefined)
  set_target_properties(toise_core_alone PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()
