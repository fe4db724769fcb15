/* Spends the blend's work where it pays. Every member is first fitted at a small share of the
 * effort. Those that the blend then leans on are fitted again, with the work that the others have
 * saved. The others stay as they are. */
#ifndef BLEND_RACE_H
#define BLEND_RACE_H

#include "members.h"

/* As fit_members. Too few rows cannot tell the losers, so there is then no race. */
toise_status race_members(toise_context *context, ensemble *all);

#endif
