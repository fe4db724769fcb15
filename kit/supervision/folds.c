/* Folds of pairs and triplets. Folds of rows would leave few pairs whole on the test side. */
#include "supervision/judging.h"
#include "supervision/partners.h"

#include <toise/random.h>

bool is_judged_by_tuples(const toise_data *data)
{
    return has_tuples(data) && !data->labels && !data->targets;
}

int64_t tuple_count(const toise_data *data)
{
    const int64_t triplets = data->triplets.count;
    return data->similar.count > triplets ? data->similar.count : triplets;
}

typedef struct {
    int64_t folds;
    int64_t fold;
    bool tested; /* Whether the side is the fold, or all the others. */
    toise_random random;
    bool *named; /* Whether each row is in a pair or a triplet of the side. */
} side;

/* Replaces `count` tuples, of `width` rows each, by those of a side. */
static toise_status keep_tuples(toise_context *context, side *self, int64_t width, int64_t *count,
                                const int64_t **tuples)
{
    int64_t *order = NULL;
    int64_t *kept = NULL;
    int64_t end = 0;
    TOISE_SCRATCH(context, order, *count);
    TOISE_SCRATCH(context, kept, width * *count);
    for (int64_t i = 0; i < *count; i++) {
        order[i] = i;
    }
    toise_shuffle(&self->random, *count, order);
    for (int64_t i = 0; i < width * *count; i++) {
        if ((order[i / width] % self->folds == self->fold) == self->tested) {
            kept[end++] = (*tuples)[i];
            self->named[(*tuples)[i]] = true;
        }
    }
    *count = end / width;
    *tuples = kept;
    return TOISE_OK;
}

static toise_status take_side(toise_context *context, const toise_data *data, side self,
                              toise_data **taken)
{
    toise_data description = *data;
    description.grades = NULL; /* They are those of all the pairs. */
    TOISE_SCRATCH(context, self.named, data->x.rows);
    TOISE_TRY(
        keep_tuples(context, &self, 2, &description.similar.count, &description.similar.rows));
    TOISE_TRY(keep_tuples(context, &self, 2, &description.dissimilar.count,
                          &description.dissimilar.rows));
    TOISE_TRY(
        keep_tuples(context, &self, 3, &description.triplets.count, &description.triplets.rows));
    TOISE_HOLD(context, *taken, toise_data_new(context, &description, taken));
    if (!self.tested) {
        return TOISE_OK;
    }
    int64_t *rows = NULL;
    int64_t count = 0;
    TOISE_SCRATCH(context, rows, data->x.rows);
    for (int64_t i = 0; i < data->x.rows; i++) {
        if (self.named[i]) {
            rows[count++] = i;
        }
    }
    TOISE_HOLD(context, *taken, toise_data_rows(context, *taken, count, rows, taken));
    return TOISE_OK;
}

toise_status fold_tuples(toise_context *context, const toise_data *data, int64_t folds,
                         int64_t fold, uint64_t seed, toise_data **training, toise_data **test)
{
    side wanted = {.folds = folds, .fold = fold, .random = toise_random_from(seed)};
    TOISE_TRY(take_side(context, data, wanted, training));
    wanted.tested = true;
    return take_side(context, data, wanted, test);
}
