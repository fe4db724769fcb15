# The manual's programs. They build against an installed toise, or against its build folder:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.18)
project(toise_examples LANGUAGES C)

find_package(toise 2 REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_search_module(lua REQUIRED IMPORTED_TARGET lua5.4 lua-5.4 lua)

toise_add_plugin(loss cauchy cauchy.c)
toise_add_plugin(loss welsch welsch/welsch.c welsch/loop.simd.c)
toise_add_plugin(kernel rational rational.c)
toise_add_plugin(manifold sphere sphere.c)
toise_add_plugin(manifold spd_blocks spd_blocks.c)
toise_add_plugin(objective log_nca log_nca.c)
toise_add_plugin(learner manhattan manhattan.c)

add_executable(host host.c)
target_link_libraries(host PRIVATE toise::toise Threads::Threads)

add_executable(lua_host lua_host.c)
target_link_libraries(lua_host PRIVATE toise::toise PkgConfig::lua)

add_executable(latency latency.c)
target_link_libraries(latency PRIVATE toise::toise)
