/* Relevant component analysis (Bar-Hillel, Hertz, Shental and Weinshall, 2005): whitens by the
 * covariance inside chunklets, which are sets of rows known to be of one class. With `dims` it
 * keeps the directions in which the chunklets differ most. */
#include <toise/kit/discriminant.h>
#include <toise/kit/observations.h>
#include <toise/kit/statistics.h>
#include <toise/learner.h>

typedef struct {
    int64_t dims;
} rca;

static const toise_option options[] = {
    TOISE_OPTIONAL_COUNT(rca, dims, "The most directions to keep; by default all"),
    {0},
};

enum { TILE_ROWS = 256 };

typedef struct {
    int64_t *numbers; /* Each row's chunklet; -1 for a row that is alone. */
    double *sizes;
    int64_t count;
    int64_t members; /* Rows in all the chunklets. */
} chunklets;

/* A chunklet is the rows that similar pairs join, or else a class. */
static toise_status find_chunklets(toise_context *context, const toise_data *data, chunklets *found)
{
    const toise_pairs pairs = data->similar;
    int64_t *parents = NULL;
    *found = (chunklets){0};
    TOISE_SCRATCH(context, parents, data->x.rows);
    TOISE_SCRATCH(context, found->numbers, data->x.rows);
    TOISE_SCRATCH(context, found->sizes, data->x.rows);
    for (int64_t i = 0; i < data->x.rows; i++) {
        parents[i] = pairs.count > 0 ? i : data->class_rows[data->class_start[data->labels[i]]];
        found->numbers[i] = -1;
    }
    for (int64_t i = 0; i < pairs.count; i++) {
        const int64_t root = toise_root_of_set(parents, pairs.rows[2 * i]);
        parents[toise_root_of_set(parents, pairs.rows[2 * i + 1])] = root;
    }
    for (int64_t i = 0; i < data->x.rows; i++) {
        const int64_t root = toise_root_of_set(parents, i);
        if (root != i && found->numbers[root] < 0) {
            found->numbers[root] = found->count;
            found->sizes[found->count++] = 1;
            found->members++;
        }
        if (root != i) {
            found->numbers[i] = found->numbers[root];
            found->sizes[found->numbers[i]]++;
            found->members++;
        }
    }
    return found->count > 0
               ? TOISE_OK
               : TOISE_FAIL(context, TOISE_INVALID,
                            "rca needs two rows of one class, or a similar pair of two rows");
}

/* The covariance inside the chunklets, and of all their rows. Both are zero on entry. */
static toise_status find_covariances(toise_context *context, toise_matrix x, const chunklets *sets,
                                     toise_matrix within, toise_matrix total)
{
    const double share = 1 / (double)sets->members;
    toise_matrix means;
    toise_matrix tile;
    double *center = NULL;
    TOISE_TRY(toise_scratch_matrix(context, sets->count, x.columns, &means));
    TOISE_TRY(toise_scratch_matrix(context, TILE_ROWS, x.columns, &tile));
    TOISE_SCRATCH(context, center, x.columns);
    for (int64_t i = 0; i < x.rows; i++) {
        const int64_t k = sets->numbers[i];
        if (k >= 0) {
            toise_add_scaled(context, x.columns, 1 / sets->sizes[k], toise_row(x, i),
                             toise_row(means, k));
        }
    }
    for (int64_t i = 0, filled = 0; i < x.rows; i++) {
        if (sets->numbers[i] >= 0) {
            toise_subtract_row(toise_rows(x, i, 1), toise_row(means, sets->numbers[i]),
                               toise_rows(tile, filled++, 1));
        }
        if (filled == TILE_ROWS || (filled > 0 && i == x.rows - 1)) {
            toise_gram_add(context, TOISE_ATB, share, toise_rows(tile, 0, filled), within);
            TOISE_TRY(toise_poll(context));
            filled = 0;
        }
    }
    for (int64_t k = 0; k < sets->count; k++) {
        toise_add_scaled(context, x.columns, share * sets->sizes[k], toise_row(means, k), center);
    }
    toise_subtract_row(means, center, means);
    for (int64_t k = 0; k < sets->count; k++) {
        toise_scale(context, x.columns, sqrt(sets->sizes[k]), toise_row(means, k));
    }
    toise_mirror(within);
    toise_copy(within, total);
    toise_multiply_add(context, TOISE_ATB, share, means, means, total);
    return TOISE_OK;
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const toise_matrix x = fitting->data->x;
    const int64_t dims = ((const rca *)self)->dims;
    chunklets sets;
    toise_matrix within;
    toise_matrix total;
    toise_column_moments moments;
    TOISE_TRY(toise_require_square_memory(context, x, 10, "rca"));
    TOISE_TRY(toise_check_cells(context, fitting->data));
    TOISE_TRY(find_chunklets(context, fitting->data, &sets));
    TOISE_TRY(toise_measure_columns(context, x, &moments));
    TOISE_TRY(toise_scratch_matrix(context, x.columns, x.columns, &within));
    TOISE_TRY(toise_scratch_matrix(context, x.columns, x.columns, &total));
    TOISE_TRY(find_covariances(context, x, &sets, within, total));

    toise_matrix components;
    double *ratios = NULL;
    TOISE_TRY(toise_discriminant_axes(context, &moments, total, within, sets.members,
                                      dims ? dims : x.columns, &components, &ratios));
    return toise_add_linear_stage(context, fitting, moments.mean, NULL, &components);
}

TOISE_LEARNER(rca, .help = "Relevant component analysis: whitens by the spread of similar rows",
              .flags = TOISE_NEEDS_LABELS | TOISE_TAKES_PAIRS, .options = options, .fit = fit);
