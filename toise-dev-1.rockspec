-- In a checkout: luarocks --lua-version 5.4 make
rockspec_format = "3.0"
package = "toise"
version = "dev-1"
source = { url = "." }
description = {
  summary = "Metric learning in C and Lua",
  detailed = [[
    toise learns a distance from labelled data. It builds with CMake against the system's OpenBLAS
    (its static library), LAPACKE, libcsv, zlib, libzip, Jansson and utf8proc. Its command needs
    argparse and libedit.
  ]],
}
supported_platforms = { "linux" }
dependencies = { "lua >= 5.4, < 5.5" }
build = {
  type = "cmake",
  variables = { CMAKE_INSTALL_PREFIX = "$(PREFIX)/prefix", TOISE_ROCK = "$(PREFIX)" },
  copy_directories = {},
}
