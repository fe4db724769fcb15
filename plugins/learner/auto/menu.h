/* The one menu of candidates, for every route of `auto` and for `toise compare`. */
#ifndef AUTO_MENU_H
#define AUTO_MENU_H

#include <toise/learner.h>

typedef enum {
    BLEND = 1,    /* Learners whose predictions are worth blending. */
    DISTANCE = 2, /* Distances to put before a vote, from the plain one up. */
    MAP = 4,      /* Linear maps, in order of preference. The first learns nothing, unless alone. */
    COMPARE = 8,  /* What a user would want to see side by side. */
    ROWLESS = 16, /* Those of BLEND whose models hold no training row. */
    SHORT_BLEND = 32, /* What takes the place of BLEND for many long vectors. */
} menu_use;

typedef struct {
    menu_use use;
    const toise_data *data; /* Dense, but for MAP. */
    /* For MAP: */
    int64_t dims; /* The width of the map, or 0. */
    bool is_vectors;
    bool is_huge; /* There is time for one fit alone. */
} menu_request;

/* Whether there is room for a column of predictions for each class. If not, BLEND has no learner.
 */
bool has_few_classes(const toise_data *data);

/* Whether a blend of this menu should race its members. It should not if their work is fixed. */
toise_status menu_races(toise_context *context, const toise_data *data, menu_use use, double effort,
                        bool *races);

/* Adds to a list the learners that data of this shape can afford. There may be none. */
toise_status list_candidates(toise_context *context, const menu_request *request,
                             toise_list *learners);

#endif
