/* (x - mean) / (spread sd), with the population's standard deviation. */
#include <toise/kit/statistics.h>
#include <toise/learner.h>

typedef struct {
    double spread;
} scale;

static const toise_option options[] = {
    TOISE_POSITIVE(scale, spread, 1, "How many standard deviations become one unit"),
    {0},
};

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const double spread = ((const scale *)self)->spread;
    toise_column_moments columns;
    double *scales = NULL;
    TOISE_TRY(toise_check_cells(context, fitting->data));
    TOISE_TRY(toise_measure_weighted(context, fitting->data->x, fitting->data->weights, &columns));
    TOISE_SCRATCH(context, scales, fitting->data->x.columns);
    for (int64_t i = 0; i < columns.varying_count; i++) {
        const int64_t j = columns.varying[i];
        scales[j] = 1 / (spread * sqrt(columns.variance[j]));
    }
    return toise_add_linear_stage(context, fitting, columns.mean, scales, NULL);
}

TOISE_LEARNER(scale, .help = "Centres each column and divides it by its standard deviation",
              .options = options, .flags = TOISE_TAKES_WEIGHTS | TOISE_UNSUPERVISED, .fit = fit);
