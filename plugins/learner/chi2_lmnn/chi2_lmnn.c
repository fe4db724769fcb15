/* Chi-squared LMNN (Kedem, Tyree, Weinberger, Sha and Lanckriet, 2012): LMNN's loss under the
 * chi-squared distance, over the stochastic matrices L, which map histograms to histograms.
 *
 * L is the squares of a free matrix, each row divided by its sum. The paper takes exponentials,
 * under which an entry near 0 has almost no gradient. */
#include "chi2.h"
#include "histograms.h"
#include "mixer.h"
#include <toise/kit/copies.h>
#include <toise/kit/embedding.h>
#include <toise/kit/pairs.h>

#include <inttypes.h>

typedef struct {
    int64_t k;
    double push;
    double margin;
    const char *input;
    const toise_part *optimizer;
    int64_t dims;
} chi2_lmnn;

static const toise_option options[] = {
    TOISE_MARGIN_OPTIONS(chi2_lmnn),
    TOISE_POSITIVE(chi2_lmnn, margin, 1, "In mean squared distances to a target at the start"),
    TOISE_CHOICE(chi2_lmnn, input, "auto", HISTOGRAM_INPUTS,
                 "Whether to divide each row by its sum, or give each column two bins"),
    TOISE_DESCENT_OPTIONS(chi2_lmnn),
    {0},
};

/* At the start each bin spreads this much of its mass over all of them. */
static const double START_BLUR = 0.1;

typedef struct {
    toise_matrix histograms;
    toise_margins *loss;
    toise_matrix components;
    toise_matrix z;
    toise_matrix roots; /* sqrt(z / 2) */
    toise_matrix z_gradient;
} training;

/* Half the squared Euclidean distance between square roots (Hellinger's) is never above the
 * chi-squared distance, so a search among the roots finds every impostor. */
static void embed(toise_context *context, const training *self, toise_matrix free_matrix)
{
    const int64_t width = free_matrix.columns;
    for (int64_t bin = 0; bin < free_matrix.rows; bin++) {
        const double *row = toise_row(free_matrix, bin);
        const double total = toise_dot(context, width, row, row);
        for (int64_t c = 0; c < width; c++) {
            toise_row(self->components, bin)[c] = row[c] * row[c] / total;
        }
    }
    toise_multiply(context, TOISE_AB, self->histograms, self->components, self->z);
    toise_copy(self->z, self->roots);
    toise_scale(context, self->z.rows * width, 0.5, self->roots.data);
    toise_sqrt(context, self->z.rows * width, self->roots.data);
}

static void weigh(void *state, const toise_context *context, toise_pair_tile *tile)
{
    training *self = state;
    const toise_pair_distance distance = self->loss->distance;
    const toise_matrix z = self->z;
    const int64_t *rows = self->loss->pairs->rows;
    for (int64_t pair = 0; pair < tile->count * TOISE_PAIR_GROUP; pair++) {
        if (tile->values[pair] < INFINITY) {
            const int64_t i = tile->first + pair % TOISE_PAIR_GROUP;
            const int64_t j = tile->partners[pair / TOISE_PAIR_GROUP];
            tile->values[pair] =
                distance.measure(context, z.columns, toise_row(z, rows[i]), toise_row(z, rows[j]));
        }
    }
    toise_margins_weigh(self->loss, context, tile);
    for (int64_t pair = 0; pair < tile->count * TOISE_PAIR_GROUP; pair++) {
        if (tile->values[pair] != 0) {
            const int64_t i = tile->first + pair % TOISE_PAIR_GROUP;
            const int64_t j = tile->partners[pair / TOISE_PAIR_GROUP];
            distance.add_gradient(z.columns, tile->values[pair], toise_row(z, rows[i]),
                                  toise_row(z, rows[j]), toise_row(tile->gradient, i),
                                  toise_row(tile->gradient, j));
        }
    }
    tile->count = 0;
}

/* The cost is for each row, in margins. */
static toise_status evaluate(void *state, toise_context *context, const double *point, double *cost,
                             double *tangent)
{
    training *self = state;
    const int64_t width = self->components.columns;
    const toise_matrix free_matrix = toise_view(point, self->components.rows, width);
    embed(context, self, free_matrix);
    TOISE_TRY(toise_pair_sum_load(context, self->loss->pairs, self->roots));
    toise_fill(self->z_gradient, 0);
    *cost = toise_margins_start(context, self->loss, self->z);
    TOISE_TRY(toise_pair_sum_run(context, self->loss->pairs, weigh, self, cost, self->z_gradient));
    toise_margins_finish(self->loss, self->z, self->z_gradient);
    const double unit = (double)self->z.rows * self->loss->margin;
    *cost /= unit;

    const toise_matrix gradient = toise_view(tangent, free_matrix.rows, width);
    toise_multiply(context, TOISE_ATB, self->histograms, self->z_gradient, gradient);
    for (int64_t bin = 0; bin < gradient.rows; bin++) {
        const double *row = toise_row(free_matrix, bin);
        double *slopes = toise_row(gradient, bin);
        const double mean = toise_dot(context, width, slopes, toise_row(self->components, bin));
        const double factor = 2 / (unit * toise_dot(context, width, row, row));
        for (int64_t c = 0; c < width; c++) {
            slopes[c] = factor * row[c] * (slopes[c] - mean);
        }
    }
    return TOISE_OK;
}

/* Nearly the identity; with fewer columns than bins, it merges neighbouring bins. */
static void write_start(toise_matrix free_matrix)
{
    const double spread = START_BLUR / (double)free_matrix.columns;
    toise_fill(free_matrix, sqrt(spread));
    for (int64_t bin = 0; bin < free_matrix.rows; bin++) {
        toise_row(free_matrix, bin)[bin * free_matrix.columns / free_matrix.rows] =
            sqrt(1 - START_BLUR + spread);
    }
}

/* Takes the room for `self`, whose histograms are set, drops their copies, and leaves the result in
 * it. */
static toise_status train(toise_context *context, const chi2_lmnn *given, toise_fitting *fitting,
                          int64_t width, training *self)
{
    const toise_data *data = fitting->data;
    toise_matrix free_matrix;
    TOISE_TRY(toise_drop_copies(context, &data, &self->histograms));
    TOISE_TRY(toise_scratch_matrix(context, self->histograms.columns, width, &free_matrix));
    TOISE_TRY(toise_scratch_copy(context, free_matrix, &self->components));
    TOISE_TRY(toise_scratch_matrix(context, self->histograms.rows, width, &self->z));
    TOISE_TRY(toise_scratch_copy(context, self->z, &self->roots));
    TOISE_TRY(toise_scratch_copy(context, self->z, &self->z_gradient));
    write_start(free_matrix);
    embed(context, self, free_matrix);
    TOISE_TRY(toise_margins_new(context, data, self->roots, given->k, given->push, &self->loss));
    TOISE_TRY(toise_margins_choose(context, self->loss, self->roots));
    self->loss->distance = *TOISE_SIMD_SELECT(context, chi2);
    /* Where every target is a duplicate, any margin well inside the greatest distance, 1, does. */
    const double typical = toise_margins_mean_target(context, self->loss, self->z);
    self->loss->margin = given->margin * (typical > 1e-24 ? typical : 0.01);
    const toise_problem problem = {
        .size = sizeof problem, .state = self, .evaluate = evaluate, .kinked = true};
    TOISE_TRY(
        toise_minimize_freely(context, given->optimizer, &problem, free_matrix, fitting->report));
    embed(context, self, free_matrix);
    return TOISE_OK;
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    TOISE_TRY(toise_require_classmates(context, fitting->data, "chi2_lmnn"));
    const chi2_lmnn *given = self;
    const toise_matrix x = fitting->data->x;
    mixer learned = {0};
    TOISE_TRY(choose_ranges(context, given->input, x, &learned.ranges));
    const int64_t bins = count_bins(learned.ranges, x.columns);
    const int64_t width = given->dims ? given->dims : bins;
    if (width > bins || width < 2) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "histograms of %" PRId64 " bins cannot be mixed into %" PRId64
                          ": dims must be from 2 to the number of bins",
                          bins, width);
    }
    TOISE_TRY(toise_require_map_memory(context, x.rows, bins, width));
    training state;
    TOISE_TRY(make_histograms(context, learned.ranges, x, &state.histograms));
    const toise_matrix all = state.histograms;
    TOISE_TRY(train(context, given, fitting, width, &state));
    learned.components = state.components;
    TOISE_TRY(toise_scratch_matrix(context, all.rows, width, &learned.rows));
    toise_multiply(context, TOISE_AB, all, learned.components, learned.rows);
    return mixer_add_stage(context, fitting, &learned, given->k);
}

TOISE_LEARNER(chi2_lmnn, .help = "LMNN for histograms, under the chi-squared distance; it predicts",
              .flags = TOISE_NEEDS_LABELS, .options = options, .fit = fit,
              .stage_size = sizeof(mixer), .open = mixer_open, .transform = mixer_transform,
              TOISE_VOTERS_SLOTS, .distance = mixer_distance);
