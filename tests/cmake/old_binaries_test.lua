-- Plugins and hosts that were built for toise 1, and projects that ask for it.
local build = require "support.build"
local tap = require "support.tap"

-- A stand-in for the library of release 1.1, with its soname and two of its functions.
tap.file("old.c", "int toise_runtime_new(void) { return 0; } void toise_data_read_extras(void) {}")
build.run("mkdir old && cc -shared -fPIC old.c -Wl,-soname,libtoise.so.1 -o old/libtoise.so.1")

-- What TOISE_LOSS wrote in that release.
tap.file("loss.c", [[
  #include <stddef.h>
  void toise_data_read_extras(void);
  static int evaluate(void) { BODY; return 0; }
  const struct {
    size_t size;
    int abi_major, abi_minor;
    const char *kind, *name, *help;
    unsigned flags, option_size;
    const void *options, *validate, *data, *reserved[2];
    int (*evaluate)(void);
  } toise_plugin_descriptor = {sizeof toise_plugin_descriptor, 1, 1, "loss", "old",
                               .evaluate = evaluate};
]])

local CALLS = "-DBODY='toise_data_read_extras()' "
for _, plugin in ipairs{
  { "calls nothing", "-DBODY=" },
  { "calls a function that is gone", CALLS },
  { "links to a library that is gone", CALLS .. "old/libtoise.so.1" },
  { "still finds its library", CALLS .. 'old/libtoise.so.1 -Wl,-rpath,"$PWD/old"' },
} do
  tap.test("an old plugin that " .. plugin[1] .. " is refused, to be rebuilt", function()
    build.run("mkdir -p loss && cc -shared -fPIC loss.c -o loss/old.so " .. plugin[2])
    tap.contains(build.run(("! TOISE_PLUGIN_PATH=$PWD '%s/bin/toise' fit iris "
      .. [[--learner 'rgml{ loss = "old" }' -o model.npz 2>&1]]):format(build.folder)),
      "loss/old.so", "rebuild it against toise 2")
  end)
end

tap.test("an old host does not start, and the system says to rebuild it", function()
  tap.file("host.c", "int toise_runtime_new(void); int main(void) { return toise_runtime_new(); }")
  build.run("cc host.c old/libtoise.so.1 -o host && LD_LIBRARY_PATH=old ./host")
  tap.contains(build.run(("! LD_LIBRARY_PATH='%s/lib' ./host 2>&1"):format(build.folder)),
    "rebuild this against toise 2")
end)

tap.test("CMake gives toise 2 to a project that asks for 1 or 2, but not for 3", function()
  tap.file("CMakeLists.txt", [[
    cmake_minimum_required(VERSION 3.18)
    project(asks C)
    foreach(version 1 1.1 2 3)
      find_package(toise ${version} QUIET PATHS ${prefix} NO_DEFAULT_PATH)
      message(STATUS "${version}: ${toise_FOUND}")
    endforeach()
  ]])
  tap.contains(build.run(("cmake -B asks -G Ninja -Dprefix='%s'"):format(build.folder)),
    "-- 1: 1\n-- 1.1: 1\n-- 2: 1\n-- 3: 0\n")
end)

tap.done()
