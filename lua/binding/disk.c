/* What a journal needs of an open file, and Lua's io lacks. Failures are returned as io does. */
#include "binding.h"

#include <errno.h>
#include <sys/file.h>
#include <unistd.h>

static int check_descriptor(lua_State *L)
{
    const luaL_Stream *stream = luaL_testudata(L, 1, LUA_FILEHANDLE);
    if (!stream || !stream->closef) {
        refuse(L, 1, "an open file");
    }
    return fileno(stream->f);
}

/* False only if another holds the lock: a cluster's file system may have no locks at all. */
static int lock_file(lua_State *L, toise_context *context)
{
    lua_pushboolean(L, flock(check_descriptor(L), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK);
    return 1;
}

static int truncate_file(lua_State *L, toise_context *context)
{
    const int64_t size = check_integer(L, 2, "the size", 0, INT64_MAX);
    return luaL_fileresult(L, ftruncate(check_descriptor(L), size) == 0, NULL);
}

static int sync_file(lua_State *L, toise_context *context)
{
    return luaL_fileresult(L, fdatasync(check_descriptor(L)) == 0 || errno == EINVAL, NULL);
}

const lua_function disk_functions[] = {
    {"lock_file", lock_file},
    {"truncate_file", truncate_file},
    {"sync_file", sync_file},
    {0},
};
