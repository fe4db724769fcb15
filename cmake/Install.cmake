# Installs the library and what builds against it; the plugins and the Lua module install
# themselves. Every file finds the others relative to itself, so a prefix can be moved.

install(TARGETS toise DESTINATION lib)
install(DIRECTORY core/include/toise kit/include/toise DESTINATION include)
install(DIRECTORY lua/command/templates DESTINATION share/toise)
install(DIRECTORY docs DESTINATION share/doc/toise PATTERN build EXCLUDE)
install(FILES README.md DESTINATION share/doc/toise OPTIONAL)

# The build folder gets the same files, so that plugins and hosts build against either.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/lua/command/templates
     ${PROJECT_BINARY_DIR}/share/toise/templates SYMBOLIC)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/toise)
file(GLOB headers CONFIGURE_DEPENDS core/include/toise/* kit/include/toise/* lua/include/toise/*)
foreach(header ${headers})
  get_filename_component(name ${header} NAME)
  file(CREATE_LINK ${header} ${PROJECT_BINARY_DIR}/include/toise/${name} SYMBOLIC)
endforeach()

include(CMakePackageConfigHelpers)
configure_file(cmake/toise-config.cmake.in lib/cmake/toise/toise-config.cmake @ONLY)
configure_file(cmake/toise-functions.cmake lib/cmake/toise COPYONLY)
# Source that was written for an earlier release still builds, so it may ask for that version.
write_basic_package_version_file(lib/cmake/toise/toise-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion)
configure_file(cmake/toise.pc.in lib/pkgconfig/toise.pc @ONLY)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/cmake ${PROJECT_BINARY_DIR}/lib/pkgconfig
        DESTINATION lib)

# LuaRocks moves what it finds in a rock's bin and lib. So the rock keeps a whole prefix in a folder
# of its own, and shows LuaRocks only a module and a command that lead there.
if(TOISE_ROCK)
  configure_file(cmake/rock/toise.lua.in rock/toise.lua @ONLY)
  configure_file(cmake/rock/toise.in rock/toise @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/rock/toise.lua DESTINATION ${TOISE_ROCK}/lua)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/rock/toise DESTINATION ${TOISE_ROCK}/bin)
endif()
