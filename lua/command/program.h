/* What the files of the toise program share. */
#ifndef PROGRAM_H
#define PROGRAM_H

#include <toise/lua.h>

/* For the prompt, which goes on after Ctrl-C: returns whether one came, and lets work run again. */
bool forget_interrupt(lua_State *L);

/* Opens the module toise.cli.terminal. */
int open_terminal(lua_State *L);

#endif
