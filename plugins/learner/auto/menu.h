/* The distances that `auto` tries: those that data of a size can afford. */
#ifndef AUTO_MENU_H
#define AUTO_MENU_H

#include <toise/learner.h>

enum { MOST_DISTANCES = 16 };

/* Each is the stages of a pipeline, as an expression. */
typedef struct {
    const char *trial; /* For the rows of a fold. */
    const char *final; /* For all the rows: the same, perhaps with more landmarks. */
} distance;

/* The plain distance is first, and simpler ones come before those that have more to learn. */
typedef struct {
    int64_t count;
    distance distances[MOST_DISTANCES];
} menu;

/* `trial_rows` is how many rows a fold trains on. The texts are in scratch. */
toise_status write_menu(toise_context *context, const toise_data *data, int64_t trial_rows,
                        menu *choices);

#endif
