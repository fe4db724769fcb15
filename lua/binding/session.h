/* The binding's state in one lua_State, and the ways from C back into Lua. */
#ifndef SESSION_H
#define SESSION_H

#include "binding.h"

#include <pthread.h>

/* A crossing between Lua and C that is under way. The innermost says which coroutine and which
 * context to use, so a slot written in Lua computes with the context that the slot was given. */
typedef struct frame {
    lua_State *L;
    toise_context *context;
    const char *name;
    bool method;
    bool from_library;
    bool warns_once;    /* See warn_once. */
    const void *search; /* The toise_search, in an optimizer's step. */
    struct frame *outer;
} frame;

typedef struct definition definition;
typedef struct running_file running_file;

enum { REMEMBERED_WARNINGS = 16 };

typedef struct {
    toise_context *context;      /* NULL once the state is closing. */
    toise_context *hook_context; /* Hooks may not use the context that calls them. */
    lua_State *main;
    pthread_t thread; /* The last one on which Lua called toise. */
    frame *frame;
    toise_callbacks host;
    definition *definitions;
    const running_file *running_file; /* The innermost plugin file that is being loaded. */
    toise_status raised;              /* The status that goes with the message RAISED_ERROR. */
    bool hook_failed;                 /* HOOK_ERROR is waiting to be raised. */
    int64_t live_bytes;               /* The runtime's memory after the last collection. */
    uint64_t warnings[REMEMBERED_WARNINGS]; /* Hashes of the latest that are given only once. */
} session;

/* The user values of the session's userdata. */
enum { RAISED_ERROR = 1, HOOK_ERROR, CALLBACK_ERROR, WARNING_HOOK, PROGRESS_HOOK };

/* Makes the state's session, unless it has one. */
void open_session(lua_State *L);

session *session_of(lua_State *L);

/* Pushes, or pops and keeps, one of the session's user values. Neither allocates. */
int push_kept(lua_State *L, int which);
void keep(lua_State *L, int which);

/* The coroutine that is running. */
lua_State *running_state(const session *own);

/* Runs with an empty stack, and may raise. */
typedef void (*lua_task)(lua_State *L, void *argument);

/* Runs a task from a frame of the library, which no error may cross. A failure leaves its message
 * in the context, and keeps the error itself as the user value `error_slot`, unless that is 0. */
toise_status call_lua(session *own, toise_context *context, const char *name, lua_task task,
                      void *argument, int error_slot);

/* Keeps the value on top of the stack, which it pops, until scratch is rewound. */
typedef struct reference reference;
reference *hold_reference(lua_State *L);
void push_reference(lua_State *L, const reference *held);

/* Collects the garbage if dead handles may hold much memory, which Lua cannot see. */
void relieve_memory(lua_State *L, session *own);

/* Whether the host has asked to stop. */
bool host_cancelled(const session *own);

/* Makes the session's contexts call the hooks and the host. */
void connect_hooks(session *own);

/* Lets the runtime find the plugin files that are written in Lua. */
toise_status register_loader(session *own);

/* Lets the parts written in this state run on the calling thread, and on no other. */
void move_definitions(session *own);

/* Makes the slots of the parts written in this state fail from now on. */
void close_definitions(session *own);

#endif
