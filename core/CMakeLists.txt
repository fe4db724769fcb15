# The core: the lower half of libtoise. Only its own files see the headers in src, and it sees none
# of the kit's.

find_package(Threads REQUIRED)

add_library(toise_core STATIC)
toise_sources(toise_core src/*.c)
target_include_directories(toise_core PUBLIC include PRIVATE src)
target_link_libraries(toise_core PUBLIC m Threads::Threads ${CMAKE_DL_LIBS} PRIVATE toise_blas)

# Linking the core alone fails if it calls anything in the kit, or if its headers declare a function
# that it does not define.
if(TOISE_TESTS AND NOT TOISE_SANITIZE)
  file(GLOB headers CONFIGURE_DEPENDS include/toise/*.h)
  add_custom_command(OUTPUT declared.txt
    COMMAND ${CMAKE_COMMAND} "-DHEADERS=${headers}" -DOUTPUT=declared.txt
            -P ${PROJECT_SOURCE_DIR}/cmake/require-declared.cmake
    DEPENDS ${headers} ${PROJECT_SOURCE_DIR}/cmake/require-declared.cmake
    VERBATIM)
  file(CONFIGURE OUTPUT alone.c CONTENT "typedef int no_code;\n")
  add_library(toise_core_alone MODULE ${CMAKE_CURRENT_BINARY_DIR}/alone.c declared.txt)
  target_link_libraries(toise_core_alone PRIVATE -Wl,--whole-archive toise_core
                                                 -Wl,--no-whole-archive)
  # LINKER: would give clang a bare @FILE, which it takes for options of its own.
  target_link_options(toise_core_alone PRIVATE
                      -Wl,--no-undefined,@${CMAKE_CURRENT_BINARY_DIR}/declared.txt)
  set_target_properties(toise_core_alone PROPERTIES
    LINK_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/declared.txt
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()
