-- The command, in surroundings that a cluster or another library may have made for it.
local build = require "support.build"
local tap = require "support.tap"

local PRODUCT = tap.file("product.lua", [[
  local toise = require "toise"
  toise.configure{ threads = 4 }
  local a = toise.zeros(400, 400) + 2
  print(math.tointeger((a * a):get(400, 400)))
]])

local function needs_a_plain_build()
  if build.flags ~= "" then
    tap.skip("the sanitizers must load first, and need unlimited address space")
  end
end

tap.test("OpenMP's settings cannot hang a product", function()
  for _, setting in ipairs{ "OMP_DYNAMIC=true", "OMP_MAX_ACTIVE_LEVELS=0", "OMP_THREAD_LIMIT=2" } do
    tap.equal(build.run(("%s timeout 60 toise run %s"):format(setting, PRODUCT)), "1600\n")
  end
end)

tap.test("a fit runs in 300 MB of address space, and what does not fit is refused", function()
  needs_a_plain_build()
  build.run("ulimit -v 300000 && timeout 60 toise fit iris -o m.npz --learner rgml --threads 8")
  local _, errors, status = tap.shell("ulimit -v 300000 && timeout 60 toise fit letter -o "
    .. tap.file("m.npz") .. [[ --learner 'kpca{ landmarks = 20000 }']])
  tap.equal(status, 1)
  tap.contains(errors, "memory")
end)

tap.test("the library needs no BLAS or OpenMP of the host's", function()
  local library = build.folder .. "/lib/libtoise.so"
  for name in build.run("readelf -d " .. library):gmatch("%[(lib.-)%]") do
    tap.ok(not (name:find("blas") or name:find("lapack") or name:find("omp")), name)
  end
end)

tap.test("a BLAS that the host has loaded first is not called", function()
  needs_a_plain_build()
  tap.file("blas.c", [[
    #include <stdlib.h>
    void cblas_dgemm(void) { abort(); }
    void dgemm_(void) { abort(); }
    void blas_memory_alloc(void) { abort(); }
    void *gotoblas;
  ]])
  tap.equal(build.run("cc -shared -fPIC blas.c -o blas.so && LD_PRELOAD=./blas.so toise run "
    .. PRODUCT), "1600\n")
end)

-- The loader would bind any other name to whatever the host has under it.
tap.test("the library and its plugins import nothing but from libraries that they name", function()
  needs_a_plain_build()
  local files = ("cd '%s' && for file in $(find lib -name '*.so'); do %%s; done")
    :format(build.folder)
  local weak = 0
  for name in build.run(files:format("nm -D --undefined-only $file")):gmatch(" [wv] (%S+)") do
    weak = weak + 1
    tap.ok(name:find("^__") or name:find("^_ITM_"), name .. " is weak")
  end
  tap.ok(weak > 0, "the C library's own weak names were not read")
  for name in build.run(files:format("ldd -r $file 2>&1")):gmatch("undefined symbol: (%S+)") do
    tap.ok(name:find("^luaL?_"), name .. " is left to the host")
  end
end)

tap.test("loading the library leaves the thread count of the host's OpenBLAS alone", function()
  tap.file("host.c", [[
    #include <dlfcn.h>
    #include <stdio.h>
    int blas_cpu_number = 8;
    int main(int count, char **words) {
      return !dlopen(words[1], RTLD_NOW) || printf("%d", blas_cpu_number) < 0;
    }
  ]])
  tap.equal(build.run(("cc %s -rdynamic host.c -o host && ./host '%s/lib/libtoise.so'")
    :format(build.flags, build.folder)), "8")
end)

tap.test("OPENBLAS_CORETYPE chooses the kernels of the private OpenBLAS", function()
  if select(3, tap.shell("grep -qw fma /proc/cpuinfo")) ~= 0 then
    tap.skip("it takes an x86-64 processor with fused multiply-add")
  end
  -- (1 + e)(1 - e) - 1 is -e^2 if the product is added before it is rounded, and otherwise 0.
  local script = tap.file("fused.lua", [[
    local toise = require "toise"
    local a, b = toise.zeros(96, 96), toise.zeros(96, 96)
    for _, k in ipairs{ 1, 17 } do
      a:set(1, k, k == 1 and -1 or 1 + 2 ^ -30)
      b:set(k, 1, k == 1 and 1 or 1 - 2 ^ -30)
    end
    print((a * b):get(1, 1) * 2 ^ 60)
  ]])
  tap.equal(tonumber(build.run("OPENBLAS_CORETYPE=Haswell toise run " .. script)), -1)
  tap.equal(tonumber(build.run("OPENBLAS_CORETYPE=Nehalem toise run " .. script)), 0)
end)

tap.test("under OMP_PROC_BIND, toise's threads get the process's cores, and no others", function()
  needs_a_plain_build()
  local cores = tonumber((tap.shell("env -u OMP_NUM_THREADS nproc")))
  if cores < 2 then
    tap.skip("it takes two cores")
  end
  -- Python's wheels carry GNU OpenMP under other names, and load it privately.
  build.run(("cp $(cc -print-file-name=libgomp.so.1) libgomp-1234abcd.so.1.0.0 && cc -D_GNU_SOURCE "
    .. "$root/tests/hosts/bound_host.c -o bound -I'%s/include'"):format(build.folder))
  local toise, gomp = ("'%s/lib/libtoise.so'"):format(build.folder), "./libgomp-1234abcd.so.1.0.0"
  local function cores_of(prefix, first, second)
    local command = ("env -u OMP_NUM_THREADS %s ./bound %s %s"):format(prefix, first, second)
    local caller, helper, threads = build.run(command):match("(%d+) (%d+) (%d+)")
    return { caller = tonumber(caller), helper = tonumber(helper), threads = tonumber(threads) }
  end
  local free = cores_of("", gomp, toise)
  local bound = { caller = 1, helper = cores, threads = free.threads }
  for _, setting in ipairs{ "OMP_PROC_BIND=true", "OMP_PROC_BIND=spread", "OMP_PLACES=threads" } do
    tap.equal(cores_of(setting, "libgomp.so.1", toise), bound)
    tap.equal(cores_of(setting, gomp, toise), bound)
    tap.equal(cores_of(setting, toise, gomp), bound)
  end
  local first_core = tap.shell("cat /proc/self/status"):match("Cpus_allowed_list:%s*(%d+)")
  tap.equal(cores_of("OMP_PROC_BIND=true taskset -c " .. first_core, gomp, toise),
    { caller = 1, helper = 1, threads = 1 })
end)

tap.test("nothing in the build looks for libraries in the current folder", function()
  local listing = build.run(("cd '%s' && readelf -d bin/toise $(find lib -name '*.so')")
    :format(build.folder))
  tap.contains(listing, "$ORIGIN")
  for folders in listing:gmatch("PATH%)[^[]*%[(.-)%]") do
    for folder in (folders .. ":"):gmatch("(.-):") do
      tap.ok(folder:find("^/") or folder:find("^%$ORIGIN"), folders)
    end
  end
end)

tap.test("a container's quota of cores bounds the default threads", function()
  -- In a mount namespace of its own, the command sees made-up control groups.
  local isolated =
    "unshare --map-root-user --mount sh -c 'mount -t tmpfs none /sys/fs/cgroup && %s'"
  if select(3, tap.shell(isolated:format("true"))) ~= 0 then
    tap.skip("there are no mount namespaces")
  end
  local script = tap.file("threads.lua", 'print(require("toise.core").limits().threads)')
  local function threads(files)
    return tonumber(build.run(isolated:format(
      ("cd /sys/fs/cgroup && mkdir cpu && %s && env -u OMP_NUM_THREADS toise run %s")
        :format(files, script))))
  end
  local function quota(microseconds)
    return ("echo %s 100000 >cpu.max && echo %s >cpu/cpu.cfs_quota_us && "
      .. "echo 100000 >cpu/cpu.cfs_period_us"):format(microseconds or "max", microseconds or -1)
  end
  local cores = tonumber((tap.shell("env -u OMP_NUM_THREADS nproc")))
  tap.equal(threads(quota()), cores)
  tap.equal(threads(quota(50000)), 1)
  tap.equal(threads(quota(150000)), math.min(2, cores))
end)

tap.test("processes of a launcher that Open MPI cannot join are refused", function()
  for _, setting in ipairs{ "PMI_SIZE=4 PMI_RANK=1", "SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=1" } do
    local _, errors, status = tap.shell(("%s toise run %s"):format(setting, PRODUCT))
    tap.equal(status, 1)
    tap.contains(errors, "mpirun", "TOISE_MPI=0")
    tap.equal(build.run(("TOISE_MPI=0 %s toise run %s"):format(setting, PRODUCT)), "1600\n")
  end
  tap.equal(build.run("SLURM_STEP_NUM_TASKS=1 toise run " .. PRODUCT), "1600\n")
end)

tap.test("lbfgs warns once if it remembers fewer steps for lack of memory", function()
  local script = tap.file("fit.lua", [[
    local toise = require "toise"
    local optimizer = toise.optimizer.lbfgs{ memory = 1000, max_iterations = 3 }
    toise.learner.nca{ optimizer = optimizer }:fit(toise.dataset("ionosphere"))
  ]])
  local function count_warnings(memory)
    local said = build.run(("TOISE_MEMORY=%s toise run %s 2>&1"):format(memory, script))
    return select(2, said:gsub("lbfgs remembers", ""))
  end
  tap.equal(count_warnings("16M"), 1)
  tap.equal(count_warnings("1G"), 0)
end)

tap.done()
