/* Parts written in Lua. */
#ifndef DEFINE_H
#define DEFINE_H

#include "session.h"

#include <toise/generator.h>
#include <toise/kernel.h>
#include <toise/loss.h>
#include <toise/manifold.h>
#include <toise/mapping.h>
#include <toise/measure.h>
#include <toise/objective.h>
#include <toise/optimizer.h>

/* The `data` of such a part's descriptor. It lasts as long as the runtime, and so may outlive the
 * Lua state. */
struct definition {
    session *own;               /* NULL once the state is closed. */
    definition *next;           /* Of the same session. */
    _Atomic pthread_t thread;   /* The session's. Other threads read nothing else here. */
    int slots;                  /* The registry's key for a table: the functions, and `options`. */
    const toise_map *defaults;  /* Holds the defaults that are objects, until the state closes. */
    const toise_plugin *plugin; /* The registry's copy of the descriptor. */
    char text[];                /* The descriptor's strings. */
};

/* The definition's session. It fails if that is closed, or belongs to another thread. */
toise_status reach_session(const definition *made, toise_context *context, const char *kind,
                           const char *name, session **own);

/* The plugin's definition, or NULL unless it was written in this Lua state. */
const definition *find_definition(lua_State *L, const toise_plugin *plugin);

/* The plugin of a constructor from toise.define, or NULL for any other value. */
const toise_plugin *plugin_of_constructor(lua_State *L, int index);

/* The descriptor with every slot that Lua may write. It raises for a kind that has none. */
const toise_plugin *template_of(lua_State *L, const char *kind);

/* Whether the file that is running is the plugin file KIND/NAME.lua. */
bool is_being_loaded(lua_State *L, const char *kind, const char *name);

/* One call of a slot. */
typedef struct {
    const toise_part *part;
    const char *name;
    toise_context *context;
    void *arguments; /* The struct that the slot was given. */
    bool outside;    /* Out: the result lies outside the domain. */
} slot_call;

/* Finds the Lua function, or nil, alone on the stack. It pushes the arguments, calls `invoke`, and
 * reads the results. */
typedef void (*slot_body)(lua_State *L, slot_call *call);

toise_status run_slot(const void *self, toise_context *context, const char *name, slot_body body,
                      void *arguments);

/* Adds the options to the arguments and calls the function. The results start at index 1. */
void invoke(lua_State *L, const slot_call *call, int results);

/* These read a result, which `what` names. A column may come as a row too. */
void take_matrix(lua_State *L, int index, const char *what, toise_matrix to);
double take_number(lua_State *L, int index, const char *what);

/* Defines the slot `name`_slot, which runs the body `name`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in parentheses. */
#define LUA_SLOT(name, type)                                                                       \
    static toise_status name##_slot(const void *self, toise_context *context, type *arguments)     \
    {                                                                                              \
        return run_slot(self, context, #name, name, arguments);                                    \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* Descriptors with every slot that Lua may write. */
extern const toise_manifold lua_manifold;
extern const toise_optimizer lua_optimizer;
extern const toise_objective lua_objective;
extern const toise_mapping lua_mapping;
extern const toise_loss lua_loss;
extern const toise_generator lua_generator;
extern const toise_kernel lua_kernel;
extern const toise_learner lua_learner;
extern const toise_measure lua_measure;

#endif
