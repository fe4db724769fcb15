/* The names that Lua gives to each kind's flags and slots. */
#ifndef KINDS_H
#define KINDS_H

#include <toise/plugin.h>

typedef struct {
    const char *name;
    uint32_t bit;
} kind_flag;

typedef struct {
    const char *name;
    size_t offset;    /* In the kind's descriptor. */
    bool makes_state; /* A part written in Lua may leave it out, but still needs a state. */
} kind_slot;

/* Each array ends with an entry that has no name. */
typedef struct {
    const char *name;
    kind_flag flags[8];
    kind_slot slots[10];
} plugin_kind;

extern const plugin_kind plugin_kinds[];

/* The entry that ends the array, for a kind that is not there. */
const plugin_kind *kind_named(const char *name);

#endif
