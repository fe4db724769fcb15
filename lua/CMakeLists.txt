# The Lua module and the toise program.

pkg_search_module(lua REQUIRED IMPORTED_TARGET lua5.4 lua-5.4 lua54 lua>=5.4)

# The C module that `require "toise.NAME"` finds. It takes Lua's symbols from whatever loads it.
function(toise_lua_module name package)
  add_library(lua_${name} MODULE ${ARGN})
  target_include_directories(lua_${name} SYSTEM PRIVATE ${lua_INCLUDE_DIRS})
  target_link_libraries(lua_${name} PRIVATE toise)
  set_target_properties(lua_${name} PROPERTIES
    PREFIX ""
    OUTPUT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/lua/5.4/toise
    INSTALL_RPATH "$ORIGIN/../../..")
  install(TARGETS lua_${name} DESTINATION lib/lua/5.4/toise COMPONENT ${package})
endfunction()

toise_lua_module(core toise)
toise_sources(lua_core binding/*.c)
target_include_directories(lua_core PRIVATE include binding)
pkg_check_modules(text_libraries REQUIRED IMPORTED_TARGET jansson libutf8proc)
target_link_libraries(lua_core PRIVATE PkgConfig::text_libraries)
# The tables of functions leave out the field that few of them set.
target_compile_options(lua_core PRIVATE -Wno-missing-field-initializers)
# nodelete: a host may keep a part written in Lua, whose slots are here, after closing the state.
target_link_options(lua_core PRIVATE LINKER:-z,nodelete)

# MPI is optional, and only this module links to it.
option(TOISE_MPI "Let mpirun share trials between ranks, if Open MPI is found" ON)
if(TOISE_MPI)
  pkg_check_modules(mpi IMPORTED_TARGET ompi-c)
endif()
if(TOISE_MPI AND mpi_FOUND)
  toise_lua_module(ranks mpi mpi/ranks.c)
  target_link_libraries(lua_ranks PRIVATE PkgConfig::mpi)
  # nodelete: MPI's exit handlers run after the Lua state has closed.
  target_link_options(lua_ranks PRIVATE LINKER:-z,nodelete)
endif()

# What a host with its own lua_State compiles against.
add_library(toise_lua_host INTERFACE)
target_include_directories(toise_lua_host INTERFACE include)
target_link_libraries(toise_lua_host INTERFACE toise PkgConfig::lua)

pkg_check_modules(editline REQUIRED IMPORTED_TARGET libedit)
add_executable(program command/main.c command/terminal.c)
target_link_libraries(program PRIVATE toise_lua_host PkgConfig::editline)
set_target_properties(program PROPERTIES OUTPUT_NAME toise INSTALL_RPATH "$ORIGIN/../lib")
add_dependencies(program lua_core)

# The modules and the command's own share the name toise, so the build folder links to each entry.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/lua/5.4/toise)
file(GLOB entries CONFIGURE_DEPENDS modules/toise.lua modules/toise/* command/toise/*)
foreach(entry ${entries})
  string(REGEX REPLACE ".*/lua/(modules|command)/" "" name ${entry})
  file(CREATE_LINK ${entry} ${PROJECT_BINARY_DIR}/share/lua/5.4/${name} SYMBOLIC)
endforeach()

install(TARGETS program DESTINATION bin)
install(DIRECTORY modules/ command/toise DESTINATION share/lua/5.4)
install(DIRECTORY types DESTINATION share/toise)
install(DIRECTORY include/toise DESTINATION include)
install(DIRECTORY ../scripts/data ../scripts/papers ../scripts/examples DESTINATION share/toise)
