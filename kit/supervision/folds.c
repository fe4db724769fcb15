/* Folds of queries, or of pairs and triplets. Folds of rows would leave few pairs whole on the test
 * side. That side keeps all the rows that are searched, since a search among fewer is easier. */
#include "supervision/judging.h"
#include "supervision/partners.h"

#include <string.h>
#include <toise/kit/supervision.h>

/* Matches of one kind that join more pairs than this are a class, whose new rows will be asked
 * about too. So it is cut into groups, and lies on both sides. */
enum { MOST_RELATED = 32 };

bool is_judged_by_tuples(const toise_data *data)
{
    return data->document_count > 0 || (toise_has_tuples(data) && !data->labels && !data->targets);
}

int64_t tuple_count(const toise_data *data)
{
    if (data->document_count > 0) {
        return data->x.rows - data->document_count;
    }
    const int64_t triplets = data->triplets.count;
    return data->similar.count > triplets ? data->similar.count : triplets;
}

toise_status toise_keep_queries(toise_context *context, const toise_data *data, const bool *kept,
                                toise_data **subset)
{
    int64_t *rows = NULL;
    int64_t count = 0;
    TOISE_SCRATCH(context, rows, data->x.rows);
    for (int64_t row = 0; row < data->x.rows; row++) {
        if (row < data->document_count || kept[row - data->document_count]) {
            rows[count++] = row;
        }
    }
    TOISE_HOLD(context, *subset, toise_data_rows(context, data, count, rows, subset));
    return TOISE_OK;
}

/* The queries or tuples that are in a fold, or else in all the others. */
typedef struct {
    int64_t folds;
    int64_t fold;
    int64_t most_related;
    uint64_t seed;
    bool tested;
} side;

static toise_status take_queries(toise_context *context, const toise_data *data,
                                 const toise_query_folds *dealt, side self, toise_data **taken)
{
    bool *kept = NULL;
    TOISE_SCRATCH(context, kept, tuple_count(data));
    for (int64_t i = 0; i < tuple_count(data); i++) {
        kept[i] = (dealt->folds[i] == self.fold) == self.tested;
    }
    return toise_keep_queries(context, data, kept, taken);
}

/* Replaces `count` tuples, of `width` rows each, by those of a side. */
static toise_status keep_tuples(toise_context *context, side self, int64_t row_count, int64_t width,
                                int64_t *count, const int64_t **tuples)
{
    const int64_t *fold_of = NULL;
    int64_t *kept = NULL;
    int64_t end = 0;
    TOISE_TRY(deal_tuples(context, row_count, *count, width, *tuples, self.folds, self.most_related,
                          self.seed, &fold_of));
    TOISE_SCRATCH(context, kept, width * *count);
    for (int64_t i = 0; i < *count; i++) {
        if ((fold_of[i] == self.fold) == self.tested) {
            memcpy(kept + width * end++, *tuples + width * i, (size_t)width * sizeof *kept);
        }
    }
    *count = end;
    *tuples = kept;
    return TOISE_OK;
}

/* Sets `marks` to `value` at the rows of each tuple, from its `first` to before its `end`. */
static void mark_rows(int64_t count, int64_t width, const int64_t *tuples, int64_t first,
                      int64_t end, bool value, bool *marks)
{
    for (int64_t i = 0; i < count; i++) {
        for (int64_t j = first; j < end; j++) {
            marks[tuples[i * width + j]] = value;
        }
    }
}

/* Leaves out of the test side the rows that are only the training side's queries. They would be
 * searched, since nothing there says that they are queries. */
static toise_status drop_other_queries(toise_context *context, const toise_data *all,
                                       toise_data **test)
{
    const toise_data *own = *test;
    bool *dropped = NULL;
    int64_t *rows = NULL;
    int64_t count = 0;
    TOISE_SCRATCH(context, dropped, all->x.rows);
    TOISE_SCRATCH(context, rows, all->x.rows);
    mark_rows(all->similar.count, 2, all->similar.rows, 0, 1, true, dropped);
    mark_rows(all->triplets.count, 3, all->triplets.rows, 0, 1, true, dropped);
    mark_rows(all->similar.count, 2, all->similar.rows, 1, 2, false, dropped);
    mark_rows(all->triplets.count, 3, all->triplets.rows, 1, 3, false, dropped);
    mark_rows(own->similar.count, 2, own->similar.rows, 0, 1, false, dropped);
    mark_rows(own->triplets.count, 3, own->triplets.rows, 0, 1, false, dropped);
    mark_rows(own->dissimilar.count, 2, own->dissimilar.rows, 0, 2, false, dropped);
    for (int64_t row = 0; row < all->x.rows; row++) {
        if (!dropped[row]) {
            rows[count++] = row;
        }
    }
    TOISE_HOLD(context, *test, toise_data_rows(context, own, count, rows, test));
    return TOISE_OK;
}

static toise_status take_tuples(toise_context *context, const toise_data *data, side self,
                                toise_data **taken)
{
    const int64_t rows = data->x.rows;
    toise_data kept = *data;
    TOISE_TRY(keep_tuples(context, self, rows, 2, &kept.similar.count, &kept.similar.rows));
    TOISE_TRY(keep_tuples(context, self, rows, 2, &kept.dissimilar.count, &kept.dissimilar.rows));
    TOISE_TRY(keep_tuples(context, self, rows, 3, &kept.triplets.count, &kept.triplets.rows));
    kept.grades = NULL;
    TOISE_HOLD(context, *taken, toise_data_new(context, &kept, taken));
    return TOISE_OK;
}

/* Gives a test side without dissimilar pairs some random ones. Its own pairs are related, and may
 * all be of one class, so their rows cannot serve as each other's mismatches. */
static toise_status add_mismatched(toise_context *context, const toise_data *all, toise_data **test)
{
    toise_data filled = **test;
    int64_t *rows = NULL;
    if (filled.dissimilar.count > 0) {
        return TOISE_OK;
    }
    TOISE_SCRATCH(context, rows, 2 * filled.similar.count);
    draw_mismatched(filled.similar, all->similar, all->x.rows, rows);
    filled.dissimilar = (toise_pairs){filled.similar.count, rows};
    TOISE_HOLD(context, *test, toise_data_new(context, &filled, test));
    return TOISE_OK;
}

toise_status fold_tuples(toise_context *context, const toise_data *data, int64_t folds,
                         int64_t fold, uint64_t seed, toise_data **training, toise_data **test)
{
    const side others = {folds, fold, MOST_RELATED, seed, .tested = false};
    const side tested = {folds, fold, MOST_RELATED, seed, .tested = true};
    if (data->document_count > 0) {
        toise_query_folds dealt;
        TOISE_TRY(toise_fold_queries(context, data, folds, true, seed, &dealt));
        TOISE_TRY(take_queries(context, data, &dealt, others, training));
        return take_queries(context, data, &dealt, tested, test);
    }
    TOISE_TRY(take_tuples(context, data, others, training));
    TOISE_TRY(take_tuples(context, data, tested, test));
    TOISE_TRY(add_mismatched(context, data, test));
    return drop_other_queries(context, data, test);
}

toise_status hold_out_pairs(toise_context *context, const toise_data *data, int64_t one_in,
                            uint64_t seed, toise_data **training, toise_data **test)
{
    side wanted = {.folds = one_in, .most_related = 1, .seed = seed};
    TOISE_TRY(take_tuples(context, data, wanted, training));
    wanted.tested = true;
    return take_tuples(context, data, wanted, test);
}
