/* Reports: plain tables that print readably, through toise.show. */
#ifndef REPORTS_H
#define REPORTS_H

#include "binding.h"

/* Makes the table on top of the stack print readably, and each table in it. */
void make_printable(lua_State *L);

/* The same as a function of toise.core. */
int printable(lua_State *L, toise_context *context);

#endif
