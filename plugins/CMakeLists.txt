# Each KIND/NAME.c, and each folder KIND/NAME, becomes lib/toise/KIND/NAME.so.
cmake_minimum_required(VERSION 3.18)

# This folder also builds alone, against an installed toise: it has nothing that an author lacks.
if(NOT TARGET toise::toise)
  project(toise_plugins LANGUAGES C)
  find_package(toise 2 REQUIRED)
  find_package(PkgConfig REQUIRED)
  add_compile_definitions(_GNU_SOURCE)
endif()

# The linker keeps of these what each format uses.
pkg_check_modules(formats REQUIRED IMPORTED_TARGET zlib libzip jansson libutf8proc)
find_library(TOISE_CSV csv REQUIRED)
set(libraries_of_format PkgConfig::formats ${TOISE_CSV})

file(GLOB kinds RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS [a-z]*)
list(REMOVE_ITEM kinds build)
foreach(kind ${kinds})
  file(GLOB entries CONFIGURE_DEPENDS ${kind}/*)
  list(FILTER entries EXCLUDE REGEX "\\.h$")
  foreach(entry ${entries})
    get_filename_component(name ${entry} NAME_WE)
    set(target ${kind}_${name})
    add_library(${target} MODULE)
    if(IS_DIRECTORY ${entry})
      file(GLOB sources CONFIGURE_DEPENDS ${entry}/*.c)
      toise_target_sources(${target} ${sources})
    else()
      target_sources(${target} PRIVATE ${entry})
    endif()
    target_link_libraries(${target} PRIVATE toise::toise ${libraries_of_${kind}})
    set_target_properties(${target} PROPERTIES
      PREFIX ""
      OUTPUT_NAME ${name}
      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/toise/${kind}
      INSTALL_RPATH "$ORIGIN/../..")
    install(TARGETS ${target} DESTINATION lib/toise/${kind})
  endforeach()
endforeach()
