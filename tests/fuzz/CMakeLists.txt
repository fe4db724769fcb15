# The fuzzing targets: with libFuzzer if scripts/fuzz builds them, and else to replay their corpus.

pkg_check_modules(zip REQUIRED IMPORTED_TARGET libzip)
foreach(name readers model journal)
  add_executable(fuzz_${name} ${name}.c fuzz.c)
  target_link_libraries(fuzz_${name} PRIVATE toise_lua_host PkgConfig::zip)
  set_target_properties(fuzz_${name} PROPERTIES
    OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  if(TOISE_SANITIZE MATCHES "fuzzer")
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${name} PRIVATE replay.c)
  endif()
endforeach()
