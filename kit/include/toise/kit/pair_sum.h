/* The value and gradient of a sum over pairs of rows in which only near pairs count, in memory that
 * is linear in the rows. LMNN's impostors and NCA's soft-max are both such sums.
 *
 * Rows are sorted by class and closeness, and cut into groups; a row's place in that order is its
 * position. A tile holds the squared distances from one group to the partners that are within reach
 * of any of its rows. The caller turns them into weights, from which the gradient is made. */
#ifndef TOISE_KIT_PAIR_SUM_H
#define TOISE_KIT_PAIR_SUM_H

#include <math.h>
#include <toise/data.h>

enum { TOISE_PAIR_GROUP = 16 };

/* No squared distance is wrong by this share of its row's reach, wherever the rows lie. */
#define TOISE_PAIR_ERROR 1e-6

typedef struct {
    int64_t first; /* The position of the group's first row. */
    int64_t count;
    int32_t *partners; /* Their positions. */
    /* TOISE_PAIR_GROUP for each partner. In: the squared distances, infinite for a pair that does
     * not count. Out: the value's derivatives in them. Partners may be dropped. */
    double *values;
    double value;          /* Add the tile's share to it. */
    toise_matrix gradient; /* By position, for a caller that adds the gradient itself. */
} toise_pair_tile;

/* Tiles of different groups are weighed on different threads. */
typedef void (*toise_pair_weigher)(void *state, const toise_context *context,
                                   toise_pair_tile *tile);

/* Which pairs count. Only the second choice needs labels. */
typedef enum { TOISE_OTHER_ROWS, TOISE_OTHER_CLASSES } toise_pair_choice;

/* toise_pair_sum_new makes it, and it may gain fields: never copy one. Arrays are by position, and
 * padded to whole groups. */
typedef struct {
    const toise_data *data;
    toise_pair_choice pairs;
    int64_t count;
    int64_t *rows;
    double *labels;
    double *tags; /* A pair counts if its tags differ. */

    toise_matrix z; /* Centred, and padded with zeros to SIMD_WIDEST columns. */
    double *norms2;
    double *reach2; /* The caller's to set: a pair counts if its squared distance is below this. */

    struct toise_pair_search *search; /* The kit's own. */
} toise_pair_sum;

/* For `start_scale`: the factor that makes a squared distance 1, unless that is mere rounding. */
static inline double toise_unit_scale(double distance2)
{
    return distance2 > 1e-24 ? 1 / sqrt(distance2) : 1;
}

/* Sorts the rows as they lie in `z`. All is in scratch. */
TOISE_API toise_status toise_pair_sum_new(toise_context *context, const toise_data *data,
                                          toise_matrix z, toise_pair_choice pairs,
                                          toise_pair_sum **made);

/* Takes the rows for the next runs. Fails with TOISE_DOMAIN if their distances would overflow. */
TOISE_API toise_status toise_pair_sum_load(toise_context *context, toise_pair_sum *self,
                                           toise_matrix z);

/* Adds the sum to `value`, and its gradient, by row, to `gradient`. The result depends on the rows
 * and the reaches alone, but it comes sooner if they have changed little since earlier runs. */
TOISE_API toise_status toise_pair_sum_run(toise_context *context, toise_pair_sum *self,
                                          toise_pair_weigher weigh, void *state, double *value,
                                          toise_matrix gradient);

/* The same with only these positions as partners. It searches all of them. */
TOISE_API toise_status toise_pair_sum_run_range(toise_context *context, toise_pair_sum *self,
                                                int64_t first, int64_t count,
                                                toise_pair_weigher weigh, void *state,
                                                double *value, toise_matrix gradient);

/* Makes the next run search all pairs, and not only those that earlier runs found to be near. */
TOISE_API void toise_pair_sum_forget(toise_pair_sum *self);

#endif
