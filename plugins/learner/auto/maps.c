/* The candidates of the linear route. */
#include "linear.h"

#include <toise/kit/blocks.h>

enum { FEW_COLUMNS = 32, FEWEST_UNIT_COLUMNS = 8, INSPECTED_ROWS = 1000 };

/* What a candidate can learn from, of which the data need one; then what else it needs. */
enum {
    LABELS = 1,
    TARGETS = 2,
    PAIRS = 4,
    TRIPLETS = 8,
    MATCHES = LABELS | PAIRS | TRIPLETS,
    ANY = MATCHES | TARGETS,

    VECTORS = 16,
    TABLE = 32,
    SQUARE = 64, /* A p x p matrix can be estimated. */
    SMALL = 128, /* There is time to go over all pairs of rows. */
    LARGE = 256,
    FEW_ROWS = 512,
    HUGE_MAP = 1024, /* Such a candidate is the only one. */
};

typedef struct {
    unsigned needs;
    const char *before;
    const char *learner; /* It takes `dims`. "pca" is left out where there are none. */
    const char *options;
    const char *after;
} candidate;

#define ON_BATCHES "optimizer = optimizer.adam"

/* clang-format off */
static const candidate candidates[] = {
    {ANY | VECTORS, "", "pca", "", "normalize"},
    {LABELS | TRIPLETS | VECTORS, "", "contrastive", "", ""},
    {PAIRS | VECTORS, "", "contrastive", "temperature = 0.14", ""},
    {LABELS | VECTORS, "", "contrastive", "uniform = 0.5", ""},
    {MATCHES | VECTORS | FEW_ROWS, "", "contrastive", "pull = 0.03", ""},
    {MATCHES | VECTORS, "", "contrastive", "pull = 0.1", ""},
    {TRIPLETS | VECTORS, "", "triplet", "", ""},
    {LABELS | VECTORS | SQUARE, "gmml{ t = 0 }", "discriminant", "", "normalize"},
    {TARGETS | VECTORS, "", "rml", "", ""},

    {ANY | TABLE, "identity", "pca", "", ""},
    {ANY | TABLE, "scale", "pca", "", ""},
    {LABELS | TABLE | SQUARE, "rgml", "discriminant", "", ""},
    {LABELS | TABLE | SMALL, "scale", "lmnn", "", ""},
    {LABELS | TABLE | SMALL, "scale", "nca", "", ""},
    {LABELS | TABLE | LARGE, "scale", "nca", ON_BATCHES, ""},
    {TARGETS | TABLE, "scale", "mlkr", ON_BATCHES, ""},
    {PAIRS | TABLE | SQUARE, "rgml", "pca", "", ""},
    {PAIRS | TABLE | SQUARE, "gmml", "pca", "", ""},
    {PAIRS | TABLE | SQUARE, "scale, itml", "pca", "", ""},
    {TRIPLETS | TABLE, "scale", "triplet", "normalize = false", ""},
    {MATCHES | TABLE, "scale", "contrastive", "", ""},

    {MATCHES | HUGE_MAP, "", "contrastive", "", ""},
    {TARGETS | HUGE_MAP, "", "rml", "", ""},
};
/* clang-format on */

toise_status look_like_vectors(toise_context *context, const toise_data *data, bool *vectors)
{
    const toise_matrix x = data->x;
    *vectors = toise_array_is_sparse(data->array) && x.columns > FEW_COLUMNS;
    if (*vectors || x.columns < FEWEST_UNIT_COLUMNS) {
        return TOISE_OK;
    }
    toise_matrix rows;
    toise_column_moments moments;
    TOISE_TRY(toise_scratch_matrix(context, x.rows < INSPECTED_ROWS ? x.rows : INSPECTED_ROWS,
                                   x.columns, &rows));
    const int64_t inspected = rows.rows;
    int64_t complete = 0;
    int64_t of_length_1 = 0;
    for (int64_t i = 0; i < inspected; i++) {
        const toise_matrix row = toise_rows(rows, complete, 1);
        TOISE_TRY(toise_array_read(context, data->array, i * x.rows / inspected, row));
        of_length_1 += fabs(toise_dot(context, x.columns, row.data, row.data) - 1) < 0.01;
        complete += toise_is_finite(row);
    }
    if (complete == 0) {
        return TOISE_OK;
    }
    rows.rows = complete;
    TOISE_TRY(toise_measure_columns(context, rows, &moments));
    const double total = toise_sum(context, x.columns, moments.variance);
    /* Gaps in many rows are the mark of a table. */
    bool shared_unit = x.columns > FEW_COLUMNS && 10 * complete > 9 * inspected;
    for (int64_t j = 0; j < x.columns; j++) {
        shared_unit &= moments.variance[j] <= total / 4;
    }
    *vectors = shared_unit || 10 * of_length_1 > 9 * rows.rows;
    return TOISE_OK;
}

static unsigned traits_of(const map_problem *problem)
{
    const toise_data *data = problem->data;
    const double rows = (double)data->x.rows;
    const double columns = (double)data->x.columns;
    unsigned traits = data->similar.count > 0 ? PAIRS : 0;
    traits |= data->triplets.count > 0 ? TRIPLETS : 0;
    traits = traits ? traits : data->labels ? LABELS : TARGETS;
    traits |= problem->is_huge ? HUGE_MAP : problem->is_vectors ? VECTORS : TABLE;
    traits |= columns <= (problem->is_vectors ? 1024 : 200) && rows * columns <= 3e7 ? SQUARE : 0;
    traits |= rows <= 3000 ? FEW_ROWS : 0;
    return traits | (rows * rows * columns <= 2e8 ? SMALL : LARGE);
}

/* Appends an item to a list of them, unless it is empty. */
static toise_status append(toise_context *context, const char **list, const char *item)
{
    return toise_sprintf(context, list, "%s%s%s", *list, **list && *item ? ", " : "", item);
}

static toise_status write_stages(toise_context *context, const map_problem *problem,
                                 const candidate *self, const char **stages)
{
    const char *options = self->options;
    const char *text = "";
    TOISE_TRY(problem->dims ? toise_sprintf(context, &text, "dims = %lld", (long long)problem->dims)
                            : TOISE_OK);
    TOISE_TRY(append(context, &options, text));
    const bool calibrates =
        strcmp(self->learner, "contrastive") == 0 || strcmp(self->learner, "triplet") == 0;
    if (calibrates && problem->data->similar.count > 0) {
        TOISE_TRY(append(context, &options, "calibrate = false")); /* auto does that itself. */
    }
    text = strcmp(self->learner, "pca") == 0 ? "" : self->learner;
    TOISE_TRY(*options ? toise_sprintf(context, &text, "%s{ %s }", self->learner, options)
                       : TOISE_OK);
    *stages = problem->data->has_missing ? "impute" : "";
    TOISE_TRY(append(context, stages, self->before));
    TOISE_TRY(append(context, stages, text));
    return append(context, stages, self->after);
}

toise_status list_maps(toise_context *context, const map_problem *problem, toise_list *maps)
{
    const unsigned traits = traits_of(problem);
    for (size_t i = 0; i < sizeof candidates / sizeof *candidates; i++) {
        const unsigned needs = candidates[i].needs;
        const char *stages = NULL;
        if ((needs & traits & ANY) && (needs & ~ANY & ~traits) == 0) {
            TOISE_TRY(write_stages(context, problem, &candidates[i], &stages));
            TOISE_TRY(toise_list_add(context, maps, toise_string(stages)));
        }
    }
    return TOISE_OK;
}
