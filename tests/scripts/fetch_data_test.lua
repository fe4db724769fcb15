-- scripts/fetch-data, against a server on this machine.
local tap = require "support.tap"

local names = { "diabetes", "splice", "splice.t", "svmguide1", "svmguide1.t" }

-- Runs `body(fetch)` while a folder is served, and returns the files that were asked for.
local function serving(folder, body)
  if select(3, tap.shell("command -v curl")) ~= 0 then
    tap.skip("curl is not installed")
  end
  local server <close> = assert(io.popen(("exec perl tests/support/serve.pl '%s'"):format(folder)))
  local address = "http://127.0.0.1:" .. server:read("l")
  local ok, problem = pcall(body, function(arguments)
    return select(2, tap.shell(
      ("no_proxy='*' XDG_DATA_HOME='%s' TOISE_DATA_URL=%s scripts/fetch-data %s")
        :format(tap.file("home"), address, arguments)))
  end, address)
  tap.shell(("no_proxy='*' curl --silent %s/quit"):format(address))
  local asked = server:read("a")
  assert(ok, problem)
  return asked
end

local function listing(folder)
  return (tap.shell(("ls -A '%s'"):format(folder)))
end

local function originals()
  for folder in (os.getenv("TOISE_DATA") or ""):gmatch("[^:]+") do
    if listing(folder):find("svmguide1.t", 1, true) then
      return folder
    end
  end
  tap.skip("the LIBSVM sets are not on TOISE_DATA")
end

tap.test("it downloads the five files once, to where toise.dataset finds them", function()
  local source = originals()
  local asked = serving(source, function(fetch)
    tap.equal(select(2, fetch("")), 0)
    tap.file("home/toise/splice", "damaged")
    tap.equal(select(2, fetch("")), 0)
  end)
  tap.equal(asked, table.concat(names, "\n") .. "\nsplice\n")
  for _, name in ipairs(names) do
    tap.ok(tap.read(tap.file("home/toise/" .. name)) == tap.read(source .. "/" .. name), name)
  end
  local script = tap.file("count.lua", 'print(#require("toise").dataset("pima"))')
  tap.equal(tap.shell(("TOISE_DATA= XDG_DATA_HOME='%s' toise run '%s'")
    :format(tap.file("home"), script)), "768\n")
end)

tap.test("files pass however their numbers are printed, and fail if one value differs", function()
  local source = originals()
  local function reprint(name, format)
    return tap.file(name, (tap.read(source .. "/" .. name):gsub(":(%S+)", function(value)
      return format:format((string.unpack("f", string.pack("f", tonumber(value)))))
    end):gsub("\n", " 99:0.000000 \r\n")))
  end
  for _, name in ipairs(names) do
    reprint(name, name:find("svmguide") and ":%e" or ":%f")
  end
  serving(tap.file(""), function(fetch)
    tap.equal({ select(2, fetch(tap.file("reprinted"))) }, { 0 })
    tap.file("diabetes", (tap.read(tap.file("diabetes")):gsub("33.599998", "33.601", 1)))
    tap.equal({ select(2, fetch(tap.file("changed"))) }, { 1 })
  end)
end)

tap.test("a file with the wrong SHA-256 is refused, and nothing of it stays", function()
  tap.file("diabetes", "1 1:0.5\n")
  serving(tap.file(""), function(fetch, address)
    local errors, status = fetch(("--from %s/ '%s'"):format(address, tap.file("wrong one")))
    tap.equal(status, 1)
    tap.contains(errors, "diabetes", "SHA-256")
    tap.equal(listing(tap.file("wrong one")), "")
  end)
end)

tap.test("a file that the server lacks is an error with its address", function()
  serving(tap.file("nothing"), function(fetch, address)
    local errors, status = fetch(tap.file("absent"))
    tap.equal(status, 1)
    tap.contains(errors, address .. "/diabetes", "404")
    tap.equal(listing(tap.file("absent")), "")
  end)
end)

tap.test("a wrong call shows the usage, and downloads nothing", function()
  local asked = serving(tap.file("nothing"), function(fetch)
    local errors, status = fetch("--form x")
    tap.equal(status, 2)
    tap.contains(errors, "Usage")
  end)
  tap.equal(asked, "")
end)

tap.done()
