-- The licence notices of the libraries that packages carry. install_test.lua looks inside the
-- Debian package, and .ci/wheel and .ci/platforms inside the wheel and the rock.
local build = require "support.build"
local tap = require "support.tap"

local function copy(library, settings)
  return tap.shell(("%s cmake/copy-notices '%s' %s")
    :format(settings or "", tap.file("notices"), library))
end

tap.test("a Debian library's notice comes with the licence that it names", function()
  local library = build.run("cc -print-file-name=libcsv.so"):gsub("\n", "")
  if select(3, tap.shell("dpkg-query --status libcsv3")) ~= 0 then
    tap.skip("libcsv is not Debian's")
  end
  tap.equal({ copy("libcsv=" .. library) }, { "", "", 0 })
  tap.contains(build.run("cat notices/libcsv/*"), "Robert Gamble",
    "GNU LESSER GENERAL PUBLIC LICENSE")
end)

tap.test("a conda library's notice comes from its own package", function()
  build.run("mkdir -p env/conda-meta env/lib && touch env/lib/liba.so.1 env/lib/libb.so.1")
  for _, name in ipairs{ "a", "b" } do
    build.run(("mkdir -p %s/info/licenses && echo 'By %s' > %s/info/licenses/LICENSE")
      :format(name, name, name))
    tap.file(("env/conda-meta/%s-1-0.json"):format(name),
      ('{\n "extracted_package_dir": "%s",\n "files": [ "lib/lib%s.so.1" ]\n}')
        :format(tap.file(name), name))
  end
  tap.equal({ copy("libb=" .. tap.file("env/lib/libb.so.1")) }, { "", "", 0 })
  tap.equal(build.run("cat notices/libb/*"), "By b\n")
end)

tap.test("a library of no package is refused, until its notice is given", function()
  local library = "libown=" .. tap.file("libown.so", "")
  local _, errors, status = copy(library)
  tap.equal(status, 1)
  tap.contains(errors, "libown.so", "TOISE_LICENSES")
  local setting = ("TOISE_LICENSES='%s'"):format(tap.file("given"))
  build.run("mkdir -p given/libown")
  tap.equal(select(3, copy(library, setting)), 1)
  tap.file("given/libown/COPYING", "Mine")
  tap.equal(select(3, copy(library, setting)), 0)
  tap.equal(build.run("cat notices/libown/*"), "Mine")
end)

tap.test("without OpenBLAS's notice toise builds, but is not packaged", function()
  tap.file("own.c", "void gotoblas_dynamic_init(void) {}")
  build.run("cc -c own.c && ar rc libopenblas.a own.o && cmake -S $root -B own -G Ninja "
    .. "-DTOISE_OPENBLAS_ARCHIVE=$PWD/libopenblas.a")
  for _, command in ipairs{ "cpack", "cmake . -DTOISE_ROCK=rock" } do
    local _, errors, status = tap.shell(("cd '%s' && %s"):format(tap.file("own"), command))
    tap.equal(status, 1)
    tap.contains(errors, "libopenblas.a", "TOISE_LICENSES")
  end
end)

tap.done()
