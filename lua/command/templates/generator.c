/* PLUGIN_NAME: a generator for toise. Its contract is in <toise/generator.h>.
 *
 * A generator gives each training row the virtual point that `rml` or `kernel_ridge` will try to
 * map it to. This one pulls each row toward the mean of its class: put your own rule in `points`.
 *
 * To let `toise fit` try it: --also 'kernel_ridge{ generator = "PLUGIN_NAME" }' */
#include <toise/generator.h>
#include <toise/vector.h>

/* toise checks the options against the schema below, and fills this struct with them. */
typedef struct {
    double pull;
} settings;

static const toise_option options[] = {
    TOISE_RANGE(settings, pull, 1, 0, 1, "How far a row moves toward its class's mean"),
    {0},
};

static toise_status points(const void *self, toise_context *context, toise_generation *generation)
{
    const double pull = ((const settings *)self)->pull;
    const toise_data *data = generation->data;
    const toise_matrix x = data->x;

    /* Scratch is zeroed, and freed when the slot returns. TOISE_TRY returns on a failure. */
    toise_matrix means;
    TOISE_TRY(toise_scratch_matrix(context, data->class_count, x.columns, &means));
    for (int64_t i = 0; i < x.rows; i++) {
        const int32_t label = data->labels[i];
        toise_add_scaled(context, x.columns, 1 / (double)data->class_sizes[label], toise_row(x, i),
                         toise_row(means, label));
    }

    /* A point for each row, of any width. The caller releases the array. */
    TOISE_TRY(toise_array_new(context, x.rows, x.columns, &generation->points));
    for (int64_t i = 0; i < x.rows; i++) {
        double *point = toise_row(generation->points->matrix, i);
        toise_add_scaled(context, x.columns, 1 - pull, toise_row(x, i), point);
        toise_add_scaled(context, x.columns, pull, toise_row(means, data->labels[i]), point);
    }
    return TOISE_OK;
}

/* Add .flags = TOISE_BY_LABEL if a point depends on the label alone: rml can then learn online. */
TOISE_GENERATOR(PLUGIN_NAME, .help = "Each row, pulled toward the mean of its class",
                .options = options, .points = points);
