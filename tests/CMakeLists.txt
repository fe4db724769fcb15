# Each PATH/NAME_test.c becomes the program tests/PATH/NAME_test in the build folder.

set(CMAKE_BUILD_WITH_INSTALL_RPATH OFF)
add_subdirectory(fuzz)
if(TOISE_SANITIZE MATCHES "fuzzer")
  return()
endif()

pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
find_package(Threads REQUIRED)

add_library(test_support STATIC)
toise_sources(test_support support/*.c)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC toise PkgConfig::cmocka Threads::Threads)

file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *_test.c)
foreach(source ${sources})
  get_filename_component(folder ${source} DIRECTORY)
  get_filename_component(name ${source} NAME_WE)
  string(MAKE_C_IDENTIFIER ${folder}/${name} target)
  add_executable(${target} ${source})
  target_link_libraries(${target} PRIVATE test_support)
  if(folder MATCHES "^(lua|hosts)$")
    target_link_libraries(${target} PRIVATE toise_lua_host)
  endif()
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
endforeach()

# These tests look inside the kit, at functions that the library hides.
target_sources(kit_pairs_shortlists_test PRIVATE ../kit/pairs/shortlists.c)
target_include_directories(kit_pairs_shortlists_test PRIVATE ../kit)
target_sources(core_linalg_buffers_test PRIVATE ../core/src/linalg/openblas.c)
