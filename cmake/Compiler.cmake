# The flags of every target, and toise_sources, which compiles tuned loops for each instruction set.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    -Wvla -Wformat=2 -Wno-format-nonliteral
                    # Slots share their signatures, and few use every argument.
                    -Wno-unused-parameter
                    -fno-math-errno -fopenmp-simd)
add_link_options(LINKER:--as-needed)
if(TOISE_WERROR)
  add_compile_options(-Werror)
endif()
if(TOISE_SANITIZE)
  add_compile_options(-fsanitize=${TOISE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g)
  add_link_options(-fsanitize=${TOISE_SANITIZE})
endif()

set(toise_isas baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND toise_isas avx2 avx512)
endif()
set(toise_flags_avx2 -march=x86-64-v3 -DTOISE_SIMD_AVX2)
set(toise_flags_avx512 -march=x86-64-v4 -mprefer-vector-width=512 -DTOISE_SIMD_AVX512)

# Adds the C files that match the patterns to a target. See toise/simd.h for NAME.simd.c.
function(toise_sources target)
  file(GLOB_RECURSE plain CONFIGURE_DEPENDS ${ARGN})
  set(tuned ${plain})
  list(FILTER plain EXCLUDE REGEX "\\.simd\\.c$")
  list(FILTER tuned INCLUDE REGEX "\\.simd\\.c$")
  target_sources(${target} PRIVATE ${plain})
  if(NOT tuned)
    return()
  endif()
  foreach(isa ${toise_isas})
    add_library(${target}_${isa} OBJECT ${tuned})
    target_compile_options(${target}_${isa} PRIVATE -ffp-contract=fast ${toise_flags_${isa}})
    target_include_directories(${target}_${isa} PRIVATE
                               $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_${isa}>)
  endforeach()
endfunction()
