# What toise's own build shares with the projects that use it.

# toise_target_sources(TARGET SOURCE...) is target_sources, but compiles each NAME.simd.c once for
# each instruction set: see <toise/simd.h>.
function(toise_target_sources target)
  set(plain ${ARGN})
  set(tuned ${ARGN})
  list(FILTER plain EXCLUDE REGEX "\\.simd\\.c$")
  list(FILTER tuned INCLUDE REGEX "\\.simd\\.c$")
  target_sources(${target} PRIVATE ${plain})
  if(NOT tuned)
    return()
  endif()

  set(isas baseline)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND isas avx2 avx512)
  endif()
  set(flags_of_avx2 -march=x86-64-v3 -DTOISE_SIMD_AVX2)
  set(flags_of_avx512 -march=x86-64-v4 -mprefer-vector-width=512 -DTOISE_SIMD_AVX512)
  foreach(isa ${isas})
    add_library(${target}_${isa} OBJECT ${tuned})
    if(TOISE_SANITIZE MATCHES address AND CMAKE_C_COMPILER_ID STREQUAL GNU)
      # Only accesses to the heap are checked here. The other checks keep the vectors out of
      # registers, and slow the tests by a third.
      target_compile_options(${target}_${isa} PRIVATE -fno-sanitize=undefined --param=asan-stack=0
                                                      -fno-sanitize-address-use-after-scope)
    endif()
    target_compile_options(${target}_${isa} PRIVATE -fno-math-errno $<$<CONFIG:>:-O3>
                           -ffp-contract=fast ${flags_of_${isa}})
    target_include_directories(${target}_${isa} PRIVATE
                               $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
    set_target_properties(${target}_${isa} PROPERTIES
      POSITION_INDEPENDENT_CODE ON
      C_VISIBILITY_PRESET hidden)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_${isa}>)
  endforeach()
endfunction()

# toise_add_plugin(KIND NAME SOURCE...) adds the target KIND_NAME. It builds KIND/NAME.so in the
# current build folder, which can go on TOISE_PLUGIN_PATH, and installs it in lib/toise/KIND.
function(toise_add_plugin kind name)
  set(target ${kind}_${name})
  add_library(${target} MODULE)
  toise_target_sources(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE toise::toise)
  # A plugin is an inner loop, so it is optimised even if no kind of build was chosen.
  target_compile_options(${target} PRIVATE -Wall -fno-math-errno $<$<CONFIG:>:-O3>)
  set_target_properties(${target} PROPERTIES
    PREFIX ""
    OUTPUT_NAME ${name}
    C_VISIBILITY_PRESET hidden
    # Otherwise its RUNPATH would end in a colon, which stands for the current folder.
    BUILD_WITH_INSTALL_RPATH ON
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${kind})
  install(TARGETS ${target} DESTINATION lib/toise/${kind})
endfunction()
