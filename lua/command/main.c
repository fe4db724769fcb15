/* The toise program: a Lua state that runs toise.cli or the prompt, Ctrl-C, and the exit status. */
#include "program.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { INTERRUPTED_STATUS = 128 + SIGINT, SECONDS_TO_STOP = 1 };

/* A signal handler reaches only globals. */
static volatile sig_atomic_t interrupted;
static volatile sig_atomic_t prompting;
static lua_State *volatile running;

static void stop_script(lua_State *L, lua_Debug *where)
{
    lua_sethook(L, NULL, 0, 0);
    lua_pushliteral(L, "interrupted");
    lua_error(L);
}

static void stop_now(int number)
{
    _exit(INTERRUPTED_STATUS);
}

/* The library polls the flag, and the hook stops a loop in Lua. The alarm ends what neither
 * reaches: one long call to BLAS, a loop in a coroutine, a script that catches every error. At the
 * prompt that would lose the user's variables, so there it waits for a second Ctrl-C. */
static void interrupt(int number)
{
    const struct sigaction action = {.sa_handler = stop_now};
    sigaction(SIGALRM, &action, NULL);
    if (interrupted == prompting) {
        alarm(SECONDS_TO_STOP);
    }
    if (interrupted) {
        return;
    }
    interrupted = 1;
    if (running) {
        lua_sethook(running, stop_script, LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT, 1);
    }
}

bool forget_interrupt(lua_State *L)
{
    const bool came = interrupted;
    prompting = 1;
    alarm(0);
    lua_sethook(L, NULL, 0, 0);
    interrupted = 0;
    return came;
}

static bool is_interrupted(void *host)
{
    return interrupted;
}

/* Lua's print ignores a full disk. This also runs when a script calls os.exit. */
static void check_output(int status, void *unused)
{
    errno = 0;
    if (status == EXIT_SUCCESS && (fflush(stdout) != 0 || ferror(stdout))) {
        fprintf(stderr, "toise: cannot write to standard output%s%s\n", errno ? ": " : "",
                errno ? strerror(errno) : "");
        _exit(EXIT_FAILURE);
    }
}

/* Pushes package.path as it is without the environment. LUA_PATH_DEFAULT should say the same, but
 * it does not compile with conda-forge's headers. */
static void push_default_path(lua_State *L)
{
    lua_getglobal(L, "require");
    lua_pushboolean(L, true);
    lua_setfield(L, LUA_REGISTRYINDEX, "LUA_NOENV");
    lua_pushcfunction(L, luaopen_package);
    lua_call(L, 0, 1);
    lua_pushnil(L);
    lua_setfield(L, LUA_REGISTRYINDEX, "LUA_NOENV");
    lua_insert(L, -2);
    lua_setglobal(L, "require"); /* Opening the library again had replaced it. */
    lua_getfield(L, -1, "path");
    lua_remove(L, -2);
}

/* A LUA_PATH without ";;" would hide argparse. */
static void keep_default_path(lua_State *L)
{
    if (!getenv("LUA_PATH") && !getenv("LUA_PATH_5_4")) {
        return;
    }
    lua_getglobal(L, LUA_LOADLIBNAME);
    lua_getfield(L, -1, "path");
    lua_pushliteral(L, ";");
    push_default_path(L);
    lua_concat(L, 3);
    lua_setfield(L, -2, "path");
    lua_pop(L, 1);
}

/* The program is PREFIX/bin/toise. */
static void open_module(lua_State *L)
{
    char prefix[PATH_MAX];
    if (!realpath("/proc/self/exe", prefix)) {
        luaL_error(L, "cannot find the program's own folder: is /proc mounted?");
    }
    for (int level = 0; level < 2 && strrchr(prefix, '/'); level++) {
        *strrchr(prefix, '/') = '\0';
    }
    if (toise_lua_open(L, prefix) != LUA_OK) {
        lua_error(L);
    }
    const toise_callbacks callbacks = {.size = sizeof callbacks, .cancelled = is_interrupted};
    toise_lua_set_callbacks(L, &callbacks);
}

static int run_command(lua_State *L)
{
    char **arguments = lua_touserdata(L, 1);
    luaL_openlibs(L);
    keep_default_path(L);
    open_module(L);
    luaL_requiref(L, "toise.cli.terminal", open_terminal, false);
    lua_getglobal(L, "require");
    const bool interactive = !arguments[1] && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
    lua_pushstring(L, interactive ? "toise.cli.prompt" : "toise.cli");
    lua_call(L, 1, 1);
    lua_getfield(L, -1, "main");
    lua_newtable(L);
    for (int i = 0; arguments[i]; i++) {
        lua_pushstring(L, arguments[i]);
        lua_rawseti(L, -2, i);
    }
    lua_call(L, 1, 1);
    return 1;
}

int main(int count, char **arguments)
{
    lua_State *L = luaL_newstate();
    if (!L) {
        fputs("toise: out of memory\n", stderr);
        return EXIT_FAILURE;
    }
    running = L;
    on_exit(check_output, NULL);
    /* Without SA_RESTART, so that a wait for input ends too. */
    const struct sigaction action = {.sa_handler = interrupt};
    sigaction(SIGINT, &action, NULL);

    int status = EXIT_FAILURE;
    lua_pushcfunction(L, run_command);
    lua_pushlightuserdata(L, arguments);
    if (lua_pcall(L, 1, 1, 0) == LUA_OK) {
        status = (int)lua_tointeger(L, -1);
    } else if (!interrupted) {
        fprintf(stderr, "toise: %s\n", lua_isstring(L, -1) ? lua_tostring(L, -1) : "failed");
    }
    running = NULL;
    lua_sethook(L, NULL, 0, 0);
    lua_close(L);
    return interrupted ? INTERRUPTED_STATUS : status;
}
