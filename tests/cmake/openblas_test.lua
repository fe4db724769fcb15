-- Which builds of OpenBLAS CMake takes.
local build = require "support.build"
local tap = require "support.tap"

tap.test("an OpenBLAS for one processor is refused, with the option that it lacks", function()
  tap.file("single.c", "void blas_set_parameter(void) {} void gotoblas_init(void) {}")
  build.run("cc -c single.c && ar rc libopenblas.a single.o")
  local _, errors, status = tap.shell(("cmake -S . -B '%s' -G Ninja -DTOISE_OPENBLAS_ARCHIVE='%s'")
    :format(tap.file("refused"), tap.file("libopenblas.a")))
  tap.equal(status, 1)
  tap.contains(errors, "DYNAMIC_ARCH=1", "-DTOISE_OPENBLAS_ARCHIVE=FILE")
end)

tap.done()
