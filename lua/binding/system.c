/* What a program asks of the system, and Lua's own library cannot. */
#include "binding.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int is_terminal(lua_State *L, toise_context *context)
{
    const luaL_Stream *stream = luaL_testudata(L, 1, LUA_FILEHANDLE);
    lua_pushboolean(L, stream && stream->closef && isatty(fileno(stream->f)));
    return 1;
}

static int stat_path(lua_State *L, toise_context *context)
{
    const char *path = check_text(L, 1, "the path");
    struct stat status;
    if (stat(path, &status) != 0) {
        const char *reason = strerror(errno);
        lua_pushnil(L);
        lua_pushstring(L, reason);
        return 2;
    }
    const char *type = S_ISDIR(status.st_mode) ? "folder" : "stream";
    lua_newtable(L);
    set_field(L, "type", toise_string(S_ISREG(status.st_mode) ? "file" : type));
    set_field(L, "writable", toise_boolean(access(path, W_OK) == 0));
    lua_pushfstring(L, "%I:%I", (lua_Integer)status.st_dev, (lua_Integer)status.st_ino);
    lua_setfield(L, -2, "identity");
    return 1;
}

static int tighten_umask(lua_State *L, toise_context *context)
{
    const mode_t withheld = toise_file_withheld(check_text(L, 1, "the path"));
    umask(umask(S_IRWXG | S_IRWXO) | withheld);
    return 0;
}

const lua_function system_functions[] = {
    {"is_terminal", is_terminal},
    {"stat", stat_path},
    {"tighten_umask", tighten_umask},
    {0},
};
