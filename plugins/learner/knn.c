/* Predicts by the vote of the k nearest training rows, or by the mean of their targets. */
#include <string.h>
#include <toise/kit/spaces.h>
#include <toise/kit/statistics.h>
#include <toise/kit/voting.h>
#include <toise/kit/weights.h>
#include <toise/rows.h>

/* Other rows than vectors become doubles up to this size, since their copies then vote as one. */
static const double most_copied_bytes = 256e6;

/* Float32 rows that are at least this wide and this large are vectors, which a gallery keeps. */
enum { FEWEST_VECTOR_COLUMNS = 32, FEWEST_VECTOR_CELLS = 1 << 18 };

typedef struct {
    int64_t k;
    const char *weights;
    const toise_part *manifold;
} knn;

static const toise_option options[] = {
    TOISE_COUNT(knn, k, 5, 1, "How many neighbors vote"),
    TOISE_CHOICE(knn, weights, "uniform", "uniform distance",
                 "Equal votes, or votes weighted by the inverse of the distance"),
    TOISE_MANIFOLD_OF_ROWS(knn),
    {0},
};

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const knn *learner = self;
    const toise_data *data = fitting->data;
    const bool weighted = strcmp(learner->weights, "distance") == 0;
    toise_map *state = NULL;
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    if (learner->manifold) {
        TOISE_TRY(toise_save_space_of(context, state, learner->manifold, &data));
        TOISE_TRY(toise_voters_save(context, state, data, data->x, learner->k, weighted));
        return toise_add_stage(context, fitting, state);
    }
    const double cells = (double)data->x.rows * (double)data->x.columns;
    bool are_vectors = false;
    if (data->x.columns >= FEWEST_VECTOR_COLUMNS && cells >= FEWEST_VECTOR_CELLS) {
        TOISE_TRY(toise_detect_floats(context, data, &are_vectors));
    }
    if (!are_vectors && cells * sizeof(double) <=
                            fmin(most_copied_bytes, (double)toise_memory_limit(context) / 8)) {
        toise_data *dense = NULL;
        TOISE_HOLD(context, dense, toise_data_dense(context, data, &dense));
        data = dense;
    }
    TOISE_TRY(toise_check_units(context, data));
    toise_matrix rows = data->x;
    rows.data = are_vectors ? NULL : rows.data;
    TOISE_TRY(toise_voters_save(context, state, data, rows, learner->k, weighted));
    return toise_add_stage(context, fitting, state);
}

/* Copies vote as their weights would, without any arranging. But a weight may stand for rows that
 * are equal by chance, and those must count one by one. */
static toise_status arrange(const void *self, toise_context *context, toise_arrangement *rows)
{
    return rows->data->weights ? toise_merge_copies(self, context, rows) : TOISE_OK;
}

static toise_status open_stage(void *stage, toise_context *context, toise_opening *opening)
{
    return toise_voters_open(context, opening, opening->inputs, NULL, stage);
}

TOISE_LEARNER(knn, .help = "Predicts a class or a number from the k nearest training rows",
              .flags = TOISE_TAKES_WEIGHTS | TOISE_NEEDS_LABELS | TOISE_TAKES_TARGETS |
                       TOISE_READS_BLOCKS,
              .options = options, .arrange = arrange, .fit = fit,
              .stage_size = sizeof(toise_voters *), .open = open_stage, TOISE_VOTERS_SLOTS,
              .add_rows = toise_voters_add_rows);
