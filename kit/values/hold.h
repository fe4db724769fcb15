/* Holding the results of a call that gives two objects. */
#ifndef VALUES_HOLD_H
#define VALUES_HOLD_H

#include <toise/memory.h>

/* As toise_hold. Neither object leaks if it fails. */
static inline toise_status hold_both(toise_context *context, const void *first, const void *second)
{
    const toise_status held = toise_hold(context, first);
    TOISE_TRY(toise_hold(context, second));
    return held;
}

#endif
