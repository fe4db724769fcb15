/* The one menu of candidate learners, from which `auto` and `toise compare` take theirs. */
#ifndef TOISE_KIT_MENU_H
#define TOISE_KIT_MENU_H

#include <toise/data.h>

typedef enum {
    TOISE_MENU_BLEND = 1,     /* Learners whose predictions are worth blending. */
    TOISE_MENU_DISTANCES = 2, /* Pipelines to put before a vote, from the plain distance up. */
    TOISE_MENU_COMPARE = 4,   /* What a user would want to see side by side. */
} toise_menu_use;

/* Lists the candidates that data of this shape can afford, as text for toise_part_parse. There may
 * be none. */
TOISE_API toise_status toise_menu(toise_context *context, const toise_data *data,
                                  toise_menu_use use, toise_list **expressions);

#endif
