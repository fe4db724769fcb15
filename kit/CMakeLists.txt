# libtoise: the kit, on top of the core. The kit sees only the core's public headers, and what links
# to the library only those of the two.

pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

add_library(toise SHARED)
add_library(toise::toise ALIAS toise)
toise_sources(toise *.c)
target_include_directories(toise PUBLIC ../core/include include PRIVATE .)
target_link_libraries(toise
  PUBLIC m
  PRIVATE -Wl,--whole-archive toise_core -Wl,--no-whole-archive PkgConfig::utf8proc)
# nodelete: unloading the library would take the code from under its live threads.
target_link_options(toise PRIVATE LINKER:-z,nodelete LINKER:-z,noexecstack)
set_target_properties(toise PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR})
