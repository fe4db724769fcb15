/* Any bytes as an experiment's journal. The reader is Lua, and must never raise an error. */
#include "fuzz.h"

#include <toise/lua.h>

static const char script[] = "local format = require 'toise.journal.format'\n"
                             "local design = require 'toise.experiment.design'\n"
                             "local results = require 'toise.results'\n"
                             "return function(bytes)\n"
                             "  format.parse(bytes)\n"
                             "  local content, reason = format.parse(bytes, true)\n"
                             "  assert(content or reason)\n"
                             "  if content and content.design and design.size(content.design) < "
                             "1000 then\n"
                             "    tostring(results.new(content.design, content.outcomes))\n"
                             "  end\n"
                             "end\n";

/* libFuzzer reads these as coverage, so it sees which line of Lua follows which. */
__attribute__((section("__libfuzzer_extra_counters"))) static volatile uint8_t steps[1 << 14];

static void count_step(lua_State *L, lua_Debug *event)
{
    static unsigned previous;
    const unsigned line = (unsigned)event->currentline;
    steps[(previous * 251 + line) % sizeof steps]++;
    previous = line;
}

static void check(lua_State *L, int status)
{
    require(status == LUA_OK, status == LUA_OK ? "" : lua_tostring(L, -1));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static lua_State *L;
    if (!L) {
        L = luaL_newstate();
        luaL_openlibs(L);
        check(L, toise_lua_open(L, toise_prefix(context)));
        check(L, luaL_dostring(L, script));
        lua_sethook(L, count_step, LUA_MASKLINE, 0);
    }
    lua_pushvalue(L, -1);
    lua_pushlstring(L, (const char *)bytes, size);
    check(L, lua_pcall(L, 1, 0, 0));
    return 0;
}
