/* Groups of related queries or pairs, which must lie on one side of a fold. A model that has seen a
 * query's document, or the query in other words, finds it more easily than it will a new one's. */
#include "supervision/judging.h"

#include <toise/kit/observations.h>
#include <toise/kit/supervision.h>

/* A union-find forest of units, with a bound on the size of a tree. */
typedef struct {
    int64_t *parents;
    int64_t *sizes;
    int64_t most;
} forest;

/* Returns false if the group would be too large. */
static bool join(const forest *self, int64_t a, int64_t b)
{
    a = toise_root_of_set(self->parents, a);
    b = toise_root_of_set(self->parents, b);
    if (a != b && self->sizes[a] + self->sizes[b] <= self->most) {
        self->sizes[a] += self->sizes[b];
        self->parents[b] = a;
    }
    return self->parents[b] == a;
}

static toise_status plant(toise_context *context, int64_t count, int64_t most, forest *self)
{
    self->most = most;
    TOISE_SCRATCH(context, self->parents, count);
    TOISE_SCRATCH(context, self->sizes, count);
    for (int64_t i = 0; i < count; i++) {
        self->parents[i] = i;
        self->sizes[i] = 1;
    }
    return TOISE_OK;
}

/* `owners` has for each row a unit that names it, counted from 1, or 0. */
static void claim_row(const forest *self, int64_t *owners, int64_t row, int64_t unit)
{
    if (owners[row] == 0 || !join(self, owners[row] - 1, unit)) {
        owners[row] = unit + 1;
    }
}

/* In random order, each group goes to the fold with the fewest units so far. */
static toise_status deal(toise_context *context, const forest *self, int64_t count, int64_t folds,
                         uint64_t seed, toise_query_folds *dealt)
{
    toise_random random = toise_random_from(seed);
    int64_t *order = NULL;
    int64_t *fold_sizes = NULL;
    TOISE_SCRATCH(context, order, count);
    TOISE_SCRATCH(context, fold_sizes, folds);
    TOISE_SCRATCH(context, dealt->groups, count);
    TOISE_SCRATCH(context, dealt->folds, count);
    for (int64_t i = 0; i < count; i++) {
        order[i] = i;
        dealt->groups[i] = toise_root_of_set(self->parents, i);
    }
    toise_shuffle(&random, count, order);
    for (int64_t i = 0; i < count; i++) {
        const int64_t unit = order[i];
        if (dealt->groups[unit] != unit) {
            continue;
        }
        int64_t smallest = 0;
        for (int64_t fold = 1; fold < folds; fold++) {
            smallest = fold_sizes[fold] < fold_sizes[smallest] ? fold : smallest;
        }
        dealt->folds[unit] = smallest;
        fold_sizes[smallest] += self->sizes[unit];
    }
    for (int64_t i = 0; i < count; i++) {
        dealt->folds[i] = dealt->folds[dealt->groups[i]];
    }
    return TOISE_OK;
}

toise_status deal_tuples(toise_context *context, int64_t row_count, int64_t count, int64_t width,
                         const int64_t *tuples, int64_t folds, int64_t most, uint64_t seed,
                         const int64_t **fold_of)
{
    forest groups;
    toise_query_folds dealt;
    int64_t *owners = NULL;
    TOISE_SCRATCH(context, owners, row_count);
    TOISE_TRY(plant(context, count, count / folds < most ? count / folds : most, &groups));
    for (int64_t i = 0; i < count; i++) {
        claim_row(&groups, owners, tuples[i * width], i);
        claim_row(&groups, owners, tuples[i * width + 1], i);
    }
    TOISE_TRY(deal(context, &groups, count, folds, seed, &dealt));
    *fold_of = dealt.folds;
    return TOISE_OK;
}

/* Joins the owners of the rows from `first` to before `end` that resemble each other. */
static toise_status join_lookalikes(toise_context *context, const toise_data *data, int64_t first,
                                    int64_t end, const int64_t *owners, const forest *groups)
{
    int64_t *rows = NULL;
    int64_t *lookalikes = NULL;
    int64_t count = 0;
    TOISE_SCRATCH(context, rows, end - first);
    TOISE_SCRATCH(context, lookalikes, end - first);
    for (int64_t row = first; row < end; row++) {
        if (owners[row] > 0) {
            rows[count++] = row;
        }
    }
    TOISE_TRY(
        find_lookalikes(context, data, count, rows, first < data->document_count, lookalikes));
    for (int64_t i = 0; i < count; i++) {
        join(groups, owners[rows[i]] - 1, owners[lookalikes[i]] - 1);
    }
    return TOISE_OK;
}

toise_status toise_fold_queries(toise_context *context, const toise_data *data, int64_t folds,
                                bool new_documents, uint64_t seed, toise_query_folds *dealt)
{
    const int64_t documents = data->document_count;
    const int64_t queries = data->x.rows - documents;
    forest groups;
    int64_t *owners = NULL;
    TOISE_SCRATCH(context, owners, data->x.rows);
    TOISE_TRY(plant(context, queries, queries / folds, &groups));
    for (int64_t query = 0; query < queries; query++) {
        owners[documents + query] = query + 1;
    }
    if (new_documents) {
        for (int64_t i = 0; i < data->similar.count; i++) {
            const int64_t *pair = data->similar.rows + 2 * i;
            claim_row(&groups, owners, pair[1], pair[0] - documents);
        }
    }
    TOISE_TRY(join_lookalikes(context, data, documents, data->x.rows, owners, &groups));
    TOISE_TRY(join_lookalikes(context, data, 0, documents, owners, &groups));
    return deal(context, &groups, queries, folds, seed, dealt);
}
