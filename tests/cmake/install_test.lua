-- Installs the build, moves it, and uses it as an author and a host would.
local build = require "support.build"
local tap = require "support.tap"

local KINDS = build.template_kinds

local prefix = tap.file("moved prefix")

local function run(command)
  return build.run(("PATH='%s/bin':$PATH && %s"):format(prefix, command))
end

tap.test("a prefix that was moved runs the main job on its own files", function()
  run(("cmake --install '%s' --prefix first && mv first '%s'"):format(build.folder, prefix))
  tap.equal(run([[echo 'print(require("toise.core").prefix)' > where.lua && toise run where.lua]]),
    prefix .. "\n")
  tap.contains(run(("toise run '%s/share/toise/papers/rgml.lua' --repeats 1 --only identity")
    :format(prefix)), "vehicle")
  run(("test -f '%s/share/doc/toise/docs/plugins.md'"):format(prefix))
end)

tap.test("no installed file leads back to the source or the build", function()
  tap.equal(run(("find '%s' -lname '/*'"):format(prefix)), "")
  local paths = run(("cd '%s' && cat lib/cmake/*/* lib/pkgconfig/* && readelf -d bin/toise "
    .. "$(find lib -name '*.so')"):format(prefix))
  for _, folder in ipairs{ build.folder, run("echo $root"):sub(1, -2) .. "/", tap.file("first") } do
    tap.ok(not paths:find(folder, 1, true), folder .. " is named")
  end
end)

tap.test("the library has a versioned soname, and only toise_ symbols are exported", function()
  tap.contains(run(("readelf -d '%s/lib/libtoise.so'"):format(prefix)), "[libtoise.so.2]")
  local symbols = run(("cd '%s' && nm -D --defined-only -j lib/libtoise.so lib/toise/*/*.so")
    :format(prefix))
  for symbol in symbols:gmatch("%S+") do
    symbol = symbol:gsub("^__odr_asan%.", "") -- AddressSanitizer's twin of a variable.
    tap.ok(symbol:match("^toise_") or symbol:match(":$"), symbol .. " is exported")
  end
end)

tap.test("the stock interpreter requires the module", function()
  if build.flags ~= "" then
    tap.skip("the interpreter has no sanitizer")
  end
  tap.equal(run(("LUA_PATH='%s/share/lua/5.4/?.lua' LUA_CPATH='%s/lib/lua/5.4/?.so' lua5.4 -e "
    .. [['print(#require("toise").dataset("iris"))']]):format(prefix, prefix)), "150\n")
end)

tap.test("a new plugin of each kind builds without a warning, and passes its checks", function()
  -- One project holds them all, so that CMake looks for the compiler once.
  local project = { "cmake_minimum_required(VERSION 3.18)", "project(plugins C)" }
  for _, kind in ipairs(KINDS) do
    run(("toise new %s my_%s"):format(kind, kind))
    project[#project + 1] = ("add_subdirectory(my_%s)"):format(kind)
  end
  tap.file("CMakeLists.txt", table.concat(project, "\n"))
  run("CFLAGS='-std=c11 -Wpedantic -Werror' cmake -B plugins -G Ninja && cmake --build plugins")
  tap.contains(tap.read(tap.file("plugins/build.ninja")), "-O3", "moved prefix/include")
  run(("cmake --install plugins --prefix '%s'"):format(prefix))
  for _, kind in ipairs(KINDS) do
    run(("toise check plugins/my_%s/%s/my_%s.so"):format(kind, kind, kind))
  end
end)

tap.test("installed beside the bundled ones, each new plugin beats the plain distance", function()
  tap.file("experiment.lua", [[
    local toise = require "toise"
    local learner = toise.learner
    local function scaled(part)
      return learner.pipeline{ "scale", part }
    end
    local results = toise.experiment{
      datasets = { "wine" },
      learners = {
        { "identity", learner.identity() },
        { "loss", learner.rgml{ loss = toise.loss.my_loss{ width = 2 } } },
        { "generator", scaled(learner.rml{ generator = "my_generator" }) },
        { "manifold", learner.rgml{ manifold = "my_manifold" } },
        { "optimizer", learner.rgml{ optimizer = "my_optimizer" } },
        { "objective", scaled(learner.minimize{ objective = "my_objective" }) },
        { "map", scaled(learner.nca{ map = "my_map" }) },
        { "kernel", scaled(learner.rml{ kernel = "my_kernel" }) },
        { "learner", learner.my_learner() },
        { "measure", learner.tune{ candidates = { "identity", "rgml" }, measure = "my_measure" } },
      },
      classifier = learner.knn{ k = 5 }, repeats = 2, train = 0.5,
    }
    for _, row in ipairs(results:summary()) do
      print(row.learner, row.failed, row.error)
    end
  ]])
  local errors = {}
  for name, failed, share in run("toise run experiment.lua"):gmatch("(%S+)\t(%S+)\t(%S+)") do
    tap.equal({ name, failed }, { name, "0" })
    errors[name] = tonumber(share)
  end
  for _, kind in ipairs(KINDS) do
    tap.ok(errors[kind] < errors.identity / 2, kind .. " has the error " .. errors[kind])
  end
end)

tap.test("every bundled plugin builds against the installed package alone", function()
  if build.flags ~= "" then
    tap.skip("the plain build has tried it")
  end
  run(("cp -r $root/plugins bundled "
    .. "&& LDFLAGS=-Wl,--no-undefined cmake -S bundled -B bundled/build "
    .. "-G Ninja -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG=-O0 -DCMAKE_PREFIX_PATH='%s' && "
    .. "cmake --build bundled/build"):format(prefix))
  local list = "cd '%s/lib/toise' && ls */*.so"
  tap.equal(run(list:format("bundled/build")), run(list:format(build.folder)))
end)

tap.test("a host builds with pkg-config alone", function()
  local flags = run(("PKG_CONFIG_PATH='%s/lib/pkgconfig' pkg-config --cflags --libs toise")
    :format(prefix)):gsub("\n", "")
  tap.contains(run(("cc %s '%s/share/doc/toise/docs/examples/host.c' %s -o host && ./host")
    :format(build.flags, prefix, flags)), "thread 8")
end)

tap.test("the Debian package holds a whole prefix, and needs no MPI", function()
  if build.flags ~= "" or select(3, tap.shell("command -v dpkg-shlibdeps && command -v file")) ~= 0
  then
    tap.skip("it takes dpkg-dev, file and a plain build")
  end
  run(("cpack --config '%s/CPackConfig.cmake' && dpkg -x toise_*.deb root"):format(build.folder))
  tap.contains(run("root/usr/bin/toise info wine"), "178")
  tap.contains(run("cat root/usr/share/doc/toise/licenses/libopenblas/*"), "The OpenBLAS Project")
  tap.contains(run("cat root/usr/share/doc/toise/licenses/liblapack/*"), "University of Tennessee")
  local depends = run("dpkg --field toise_*.deb Depends")
  tap.contains(depends, "liblua5.4", "libzip", "lua-argparse")
  tap.ok(not depends:find("mpi"), depends)
end)

tap.done()
