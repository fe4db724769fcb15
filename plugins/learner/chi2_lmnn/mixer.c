#include "mixer.h"

#include "chi2.h"
#include "histograms.h"

toise_status mixer_add_stage(toise_context *context, toise_fitting *fitting, const mixer *self,
                             int64_t k)
{
    toise_map *state;
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    if (self->ranges.data) {
        TOISE_TRY(toise_map_set_matrix(context, state, "ranges", self->ranges));
    }
    TOISE_TRY(toise_map_set_matrix(context, state, "components", self->components));
    TOISE_TRY(toise_voters_save(context, state, fitting->data, self->rows, k, false));
    return toise_add_stage(context, fitting, state);
}

static toise_status mix(toise_context *context, const mixer *self, toise_matrix x, toise_matrix z)
{
    toise_matrix histograms;
    TOISE_TRY(make_histograms(context, self->ranges, x, &histograms));
    toise_multiply(context, TOISE_AB, histograms, self->components, z);
    return TOISE_OK;
}

static toise_status mix_in_scratch(toise_context *context, const mixer *self, toise_matrix x,
                                   toise_matrix *z)
{
    TOISE_TRY(toise_scratch_matrix(context, x.rows, self->components.columns, z));
    return mix(context, self, x, *z);
}

toise_status mixer_transform(const void *stage, toise_context *context, toise_query *query)
{
    return mix(context, stage, query->x, query->result);
}

toise_status mixer_distance(const void *stage, toise_context *context, toise_query *query)
{
    const toise_pair_distance *distance = TOISE_SIMD_SELECT(context, chi2);
    toise_matrix a;
    toise_matrix b;
    TOISE_TRY(mix_in_scratch(context, stage, query->x, &a));
    TOISE_TRY(mix_in_scratch(context, stage, query->other, &b));
    for (int64_t i = 0; i < a.rows; i++) {
        query->distances[i] =
            sqrt(distance->measure(context, a.columns, toise_row(a, i), toise_row(b, i)));
    }
    return TOISE_OK;
}

static toise_status search(const void *stage, toise_context *context, const toise_lookup *best)
{
    const mixer *self = stage;
    const toise_pair_distance *distance = TOISE_SIMD_SELECT(context, chi2);
    toise_matrix z;
    TOISE_TRY(mix_in_scratch(context, self, best->queries, &z));
    for (int64_t row = 0; row < self->rows.rows; row++) {
        const double *voter = toise_row(self->rows, row);
        for (int64_t i = 0; i < z.rows; i++) {
            toise_lookup_offer(best, i, row,
                               distance->measure(context, z.columns, toise_row(z, i), voter));
        }
        if (row % 1024 == 1023) {
            TOISE_TRY(toise_poll(context));
        }
    }
    return TOISE_OK;
}

static toise_status expect_shares(toise_context *context, const char *key, toise_matrix shares)
{
    for (int64_t i = 0; i < shares.rows; i++) {
        for (int64_t c = 0; c < shares.columns; c++) {
            const double share = toise_row(shares, i)[c];
            if (share < 0 || share > 1 + 1e-9) {
                return TOISE_FAIL(context, TOISE_INVALID, "\"%s\" holds %g, which is no share", key,
                                  share);
            }
        }
    }
    return TOISE_OK;
}

toise_status mixer_open(void *stage, toise_context *context, toise_opening *opening)
{
    mixer *self = stage;
    const toise_map *state = opening->state;
    if (toise_map_find(state, "ranges") >= 0) {
        TOISE_TRY(toise_expect_matrix(context, state, "ranges", 2, opening->inputs, &self->ranges));
    }
    const int64_t bins = count_bins(self->ranges, opening->inputs);
    TOISE_TRY(toise_expect_matrix(context, state, "components", bins, -1, &self->components));
    opening->outputs = self->components.columns;
    TOISE_TRY(toise_voters_open(context, opening, opening->outputs, search, &self->voters));
    self->rows = toise_map_get(state, "rows").array->matrix;
    TOISE_TRY(expect_shares(context, "components", self->components));
    return expect_shares(context, "rows", self->rows);
}
