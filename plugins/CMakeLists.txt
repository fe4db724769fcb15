# Each KIND/NAME.c, and each folder KIND/NAME, becomes lib/toise/KIND/NAME.so.

# The linker keeps of these what each format uses.
pkg_check_modules(formats REQUIRED IMPORTED_TARGET zlib libzip jansson libutf8proc)
find_library(TOISE_CSV csv REQUIRED)
set(libraries_of_format PkgConfig::formats ${TOISE_CSV})

file(GLOB kinds RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS [a-z]*)
foreach(kind ${kinds})
  file(GLOB entries CONFIGURE_DEPENDS ${kind}/*)
  list(FILTER entries EXCLUDE REGEX "\\.h$")
  foreach(entry ${entries})
    get_filename_component(name ${entry} NAME_WE)
    set(target ${kind}_${name})
    add_library(${target} MODULE)
    if(IS_DIRECTORY ${entry})
      toise_sources(${target} ${entry}/*.c)
    else()
      target_sources(${target} PRIVATE ${entry})
    endif()
    target_link_libraries(${target} PRIVATE toise ${libraries_of_${kind}})
    set_target_properties(${target} PROPERTIES
      PREFIX ""
      OUTPUT_NAME ${name}
      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/toise/${kind}
      INSTALL_RPATH "$ORIGIN/../..")
    install(TARGETS ${target} DESTINATION lib/toise/${kind})
  endforeach()
endforeach()
