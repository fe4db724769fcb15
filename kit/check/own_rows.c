/* The author's own rows, which laws take in place of the built-in ones. */
#include "check.h"

#include <toise/checking.h>
#include <toise/random.h>
#include <toise/row_source.h>
#include <toise/vector.h>

enum {
    FEWEST_ROWS = 6, /* Two for each class that is made up. */
    MOST_ROWS = 200, /* Some laws take every pair of rows. */
    CLASS_ROWS = 3,  /* A sampled class gets so many, since learners may refuse a lone row. */
    MADE_UP_CLASSES = 3,
    MOST_CELLS = 100000000, /* That are read in search of the extreme rows. */
};

/* Faults show at the edges of the data, so a sample has the row that is greatest in each of these.
 */
enum { LONGEST, SHORTEST, HIGHEST, LOWEST, EXTREMES };

typedef struct {
    int64_t count;
    int64_t *rows; /* Those without a missing value, in a random order. */
    int64_t extremes[EXTREMES];
} candidates;

static toise_status find_candidates(toise_context *context, const toise_data *data,
                                    candidates *found)
{
    toise_matrix row;
    double records[EXTREMES] = {0};
    TOISE_TRY(toise_scratch_matrix(context, 1, data->x.columns, &row));
    TOISE_TRY(toise_scratch_range(context, data->x.rows, &found->rows));
    toise_shuffle(toise_stream(context), data->x.rows, found->rows);
    for (int64_t i = 0; i < data->x.rows && i * row.columns < MOST_CELLS; i++) {
        const int64_t position = found->rows[i];
        TOISE_TRY(toise_array_read(context, data->array, position, row));
        if (!toise_is_finite(row)) {
            continue;
        }
        const double length2 = toise_dot(context, row.columns, row.data, row.data);
        double sizes[EXTREMES] = {length2, -length2, -INFINITY, -INFINITY};
        for (int64_t j = 0; j < row.columns; j++) {
            sizes[HIGHEST] = fmax(sizes[HIGHEST], row.data[j]);
            sizes[LOWEST] = fmax(sizes[LOWEST], -row.data[j]);
        }
        for (int e = 0; e < EXTREMES; e++) {
            if (found->count == 0 || sizes[e] > records[e]) {
                records[e] = sizes[e];
                found->extremes[e] = position;
            }
        }
        found->rows[found->count++] = position;
    }
    return TOISE_OK;
}

typedef struct {
    const toise_data *data;
    int64_t count;
    int64_t *rows;
    bool *is_taken;       /* For each row of the data. */
    int64_t *class_sizes; /* So far. */
} choice;

static void take(choice *chosen, int64_t row)
{
    if (chosen->is_taken[row]) {
        return;
    }
    chosen->is_taken[row] = true;
    chosen->rows[chosen->count++] = row;
    if (chosen->data->labels) {
        chosen->class_sizes[chosen->data->labels[row]]++;
    }
}

static void take_with_classmates(choice *chosen, const candidates *from, int64_t row)
{
    const int32_t *labels = chosen->data->labels;
    take(chosen, row);
    for (int64_t i = 0; labels && i < from->count && chosen->class_sizes[labels[row]] < CLASS_ROWS;
         i++) {
        if (labels[from->rows[i]] == labels[row]) {
            take(chosen, from->rows[i]);
        }
    }
}

static toise_status choose(toise_context *context, choice *chosen)
{
    const toise_data *data = chosen->data;
    candidates found = {0};
    TOISE_TRY(find_candidates(context, data, &found));
    if (found.count < FEWEST_ROWS) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the check needs %d rows without a missing value, and the data have %d",
                          FEWEST_ROWS, (int)found.count);
    }
    TOISE_SCRATCH(context, chosen->rows, MOST_ROWS + CLASS_ROWS);
    TOISE_SCRATCH(context, chosen->is_taken, data->x.rows);
    TOISE_SCRATCH(context, chosen->class_sizes, data->class_count);
    for (int e = 0; e < EXTREMES; e++) {
        take_with_classmates(chosen, &found, found.extremes[e]);
    }
    for (int64_t i = 0; i < found.count && chosen->count < MOST_ROWS; i++) {
        take_with_classmates(chosen, &found, found.rows[i]);
    }
    toise_shuffle(toise_stream(context), chosen->count, chosen->rows);
    return TOISE_OK;
}

/* The laws hold for any labels, so rows without two classes are given some. */
static toise_status name_labels(toise_context *context, const choice *chosen, const char ***names)
{
    static const char *const made_up[MADE_UP_CLASSES] = {"class1", "class2", "class3"};
    const toise_data *data = chosen->data;
    const bool has_classes =
        data->labels && chosen->class_sizes[data->labels[chosen->rows[0]]] < chosen->count;
    TOISE_SCRATCH(context, *names, chosen->count);
    for (int64_t i = 0; i < chosen->count; i++) {
        (*names)[i] = has_classes
                          ? toise_list_get(data->classes, data->labels[chosen->rows[i]]).string
                          : made_up[i % MADE_UP_CLASSES];
    }
    return TOISE_OK;
}

toise_status check_sample_own(toise_context *context, const toise_data *data, check_own *own)
{
    for (int64_t j = 0; data->column_types && j < data->x.columns; j++) {
        if (data->column_types[j] != TOISE_COLUMN_NUMBER) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "the check needs numbers, and column %lld of the data holds "
                              "categories, dates or text: ignore it, or code it with `encode`",
                              (long long)j + 1);
        }
    }
    choice chosen = {.data = data};
    toise_matrix x;
    const char **labels = NULL;
    double *targets = NULL;
    int64_t *sources = NULL;
    TOISE_TRY(choose(context, &chosen));
    TOISE_TRY(name_labels(context, &chosen, &labels));
    TOISE_TRY(toise_scratch_matrix(context, chosen.count, data->x.columns, &x));
    TOISE_SCRATCH(context, targets, chosen.count);
    TOISE_SCRATCH(context, sources, chosen.count);
    for (int64_t i = 0; i < chosen.count; i++) {
        TOISE_TRY(toise_array_read(context, data->array, chosen.rows[i], toise_rows(x, i, 1)));
        sources[i] = data->source_rows ? data->source_rows[chosen.rows[i]] : chosen.rows[i];
    }
    toise_data *made = NULL;
    TOISE_HOLD(context, made, toise_data_from(context, x, labels, NULL, &made));
    for (int64_t i = 0; i < chosen.count; i++) {
        /* A made-up target has noise: where a fit is exact, its errors are only rounding. */
        targets[i] = data->targets
                         ? data->targets[chosen.rows[i]]
                         : 1 + made->labels[i] + toise_random_uniform(toise_stream(context));
    }
    toise_data description = *made;
    description.row_shape = data->row_shape;
    description.source_rows = sources;
    TOISE_HOLD(context, made, toise_data_new(context, &description, &made));
    *own = (check_own){.data = made, .targets = targets};
    return TOISE_OK;
}

const check_own *check_own_rows(toise_context *context)
{
    check_own *own = *toise_checking(context);
    if (own) {
        own->was_used = true;
    }
    return own;
}

bool check_is_on_own_rows(toise_context *context)
{
    return *toise_checking(context) != NULL;
}

toise_status check_needs_built_in(toise_context *context)
{
    check_own *own = *toise_checking(context);
    if (!own) {
        return TOISE_OK;
    }
    own->was_refused = true;
    return TOISE_FAIL(context, TOISE_INVALID, "the law needs rows of its own making");
}

toise_status check_rows(toise_context *context, int64_t rows, int64_t columns, int64_t classes,
                        const toise_data **data)
{
    const check_own *own = check_own_rows(context);
    if (!own) {
        return check_data(context, rows, columns, classes, data);
    }
    /* A copy, since a faulty part may write to it. */
    toise_array *array = NULL;
    toise_data *copy = NULL;
    toise_data description = *own->data;
    TOISE_HOLD(context, array, toise_array_copy(context, own->data->x, &array));
    description.array = array;
    TOISE_HOLD(context, copy, toise_data_new(context, &description, &copy));
    *data = copy;
    return TOISE_OK;
}

toise_status check_rows_with_gaps(toise_context *context, int64_t rows, int64_t columns,
                                  toise_matrix *x)
{
    enum { GAP = 2, CLASSES = 3 };
    const toise_data *data = NULL;
    TOISE_TRY(check_rows(context, rows, columns, CLASSES, &data));
    TOISE_TRY(check_random(context, data->x.rows, data->x.columns + GAP, x));
    x->columns = data->x.columns;
    toise_copy(data->x, *x);
    return TOISE_OK;
}

toise_status check_targets(toise_context *context, const toise_data *data, const double **targets)
{
    const check_own *own = check_own_rows(context);
    double *sums = NULL;
    TOISE_SCRATCH(context, sums, data->x.rows);
    for (int64_t i = 0; i < data->x.rows; i++) {
        sums[i] = toise_sum(context, data->x.columns, toise_row(data->x, i));
    }
    *targets = own ? own->targets : sums;
    return TOISE_OK;
}
