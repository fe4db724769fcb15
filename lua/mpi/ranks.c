/* toise.ranks: messages between the processes of an MPI job. It is the only code that links to MPI,
 * and toise.job is its only user. An error in MPI itself ends the job, as is MPI's default. */
#include <lauxlib.h>
#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <toise/base.h>
#include <unistd.h>

/* Returns this rank, the count of ranks, the count on this machine, and its processors. */
static int start(lua_State *L)
{
    int threading = 0;
    int rank = 0;
    int size = 0;
    int neighbors = 0;
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &neighbors);
    MPI_Comm_free(&machine);
    /* A toise that the script starts inherits the launcher's variables, but is no rank. */
    setenv("TOISE_MPI", "0", 1);
    if (rank > 0 && !freopen("/dev/null", "w", stdout)) {
        return luaL_error(L, "cannot open /dev/null");
    }
    lua_pushinteger(L, rank);
    lua_pushinteger(L, size);
    lua_pushinteger(L, neighbors);
    lua_pushinteger(L, sysconf(_SC_NPROCESSORS_ONLN));
    return 4;
}

static int send_message(lua_State *L)
{
    size_t size = 0;
    const int rank = (int)luaL_checkinteger(L, 1);
    const int tag = (int)luaL_checkinteger(L, 2);
    const char *bytes = luaL_checklstring(L, 3, &size);
    luaL_argcheck(L, size <= INT_MAX, 3, "a message between ranks holds at most 2 GB");
    MPI_Send(bytes, (int)size, MPI_BYTE, rank, tag, MPI_COMM_WORLD);
    return 0;
}

/* The next message from a rank, or from any; nothing if none has come. */
static int poll_message(lua_State *L)
{
    int arrived = 0;
    int size = 0;
    MPI_Status status;
    MPI_Iprobe((int)luaL_optinteger(L, 1, MPI_ANY_SOURCE), MPI_ANY_TAG, MPI_COMM_WORLD, &arrived,
               &status);
    if (!arrived) {
        return 0;
    }
    luaL_Buffer buffer;
    MPI_Get_count(&status, MPI_BYTE, &size);
    MPI_Recv(luaL_buffinitsize(L, &buffer, size), size, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG,
             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    luaL_pushresultsize(&buffer, size);
    lua_pushinteger(L, status.MPI_TAG);
    return 2;
}

static int sleep_milliseconds(lua_State *L)
{
    const lua_Integer count = luaL_checkinteger(L, 1);
    nanosleep(&(struct timespec){.tv_sec = count / 1000, .tv_nsec = count % 1000 * 1000000}, NULL);
    return 0;
}

static int finish(lua_State *L)
{
    MPI_Finalize();
    return 0;
}

static int abort_job(lua_State *L)
{
    fflush(NULL);
    MPI_Abort(MPI_COMM_WORLD, (int)luaL_checkinteger(L, 1));
    return 0;
}

TOISE_API int luaopen_toise_ranks(lua_State *L);

int luaopen_toise_ranks(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"start", start},   {"send", send_message}, {"poll", poll_message},
        {"finish", finish}, {"abort", abort_job},   {"sleep", sleep_milliseconds},
        {NULL, NULL},
    };
    luaL_newlib(L, functions);
    return 1;
}
