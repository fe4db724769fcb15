# The flags of every target.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)
# Otherwise CMake pads the build's RUNPATH with colons, and the loader searches the current folder.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    -Wvla -Wformat=2 -Wno-format-nonliteral
                    # Slots share their signatures, and few use every argument.
                    -Wno-unused-parameter
                    -fno-math-errno -fopenmp-simd)
# clang warns of an `omp simd` loop that it leaves scalar, which is still right.
add_compile_options($<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
add_link_options(LINKER:--as-needed)
if(TOISE_WERROR)
  add_compile_options(-Werror)
endif()
if(TOISE_SANITIZE)
  # Reports need only line numbers. Tracking variables through the unrolled kernels takes minutes.
  add_compile_options(-fsanitize=${TOISE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${TOISE_SANITIZE})
endif()

# Adds the C files that match the patterns to a target.
function(toise_sources target)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  toise_target_sources(${target} ${sources})
endfunction()
