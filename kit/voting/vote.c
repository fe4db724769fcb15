#include <toise/kit/voting.h>

#include <inttypes.h>

toise_status toise_require_voters(toise_context *context, int64_t k, int64_t count)
{
    if (k <= count) {
        return TOISE_OK;
    }
    return TOISE_FAIL(context, TOISE_INVALID,
                      "k is %" PRId64 ", but there are only %" PRId64
                      " rows to be neighbors: use a smaller k",
                      k, count);
}

toise_status toise_vote_save(toise_context *context, const toise_data *data, int64_t k,
                             bool weighted, toise_map *state)
{
    TOISE_TRY(toise_require_voters(context, k, data->x.rows));
    toise_array *labels = NULL;
    TOISE_HOLD(context, labels, toise_array_new(context, 1, data->x.rows, &labels));
    for (int64_t i = 0; i < data->x.rows; i++) {
        labels->matrix.data[i] = data->labels[i];
    }
    TOISE_TRY(toise_map_set(context, state, "k", toise_number((double)k)));
    TOISE_TRY(toise_map_set(context, state, "weighted", toise_boolean(weighted)));
    return toise_map_set(context, state, "labels", toise_array_value(labels));
}

static toise_status expect_positions(toise_context *context, const toise_map *state,
                                     const char *key, int64_t count, int64_t bound,
                                     const double **positions)
{
    toise_matrix row;
    TOISE_TRY(toise_expect_matrix(context, state, key, 1, count, &row));
    for (int64_t i = 0; i < count; i++) {
        const double value = row.data[i];
        if (value < 0 || value >= (double)bound || value != (double)(int64_t)value) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "`%s` must hold whole numbers from 0 to %" PRId64, key, bound - 1);
        }
    }
    *positions = row.data;
    return TOISE_OK;
}

toise_status toise_vote_open(toise_context *context, const toise_opening *opening, int64_t count,
                             toise_vote *self)
{
    const toise_map *state = opening->state;
    toise_value weighted;
    TOISE_TRY(toise_expect(context, state, "weighted", TOISE_BOOLEAN, &weighted));
    *self = (toise_vote){
        .count = count, .class_count = opening->class_count, .weighted = weighted.boolean};
    TOISE_TRY(toise_expect_integer(context, state, "k", 1, count, &self->k));
    if (toise_map_find(state, "origins") >= 0) {
        TOISE_TRY(
            expect_positions(context, state, "origins", count, (int64_t)1 << 53, &self->origins));
    }
    return expect_positions(context, state, "labels", count, self->class_count, &self->labels);
}

static int32_t label_of(const toise_vote *self, int64_t row)
{
    return (int32_t)self->labels[row];
}

/* `tally` comes and goes as zeros. `shares` may be NULL. */
static int32_t vote(const toise_vote *self, const int64_t *rows, const double *distances2,
                    double *tally, double *shares)
{
    double total = 0;
    for (int64_t i = 0; i < self->k; i++) {
        /* As a share of the nearest row's weight, it is finite even if that row is at 0. */
        const bool full = !self->weighted || distances2[i] == distances2[0];
        const double weight = full ? 1 : sqrt(distances2[0] / distances2[i]);
        tally[label_of(self, rows[i])] += weight;
        total += weight;
    }
    int32_t winner = 0;
    double most = 0;
    for (int64_t i = 0; i < self->k; i++) {
        const int32_t label = label_of(self, rows[i]);
        if (tally[label] > most) {
            most = tally[label];
            winner = label;
        }
        if (shares) {
            shares[label] += tally[label] / total;
        }
        tally[label] = 0;
    }
    return winner;
}

toise_status toise_vote_predict(toise_context *context, const toise_vote *self, const int64_t *rows,
                                const double *distances2, toise_query *query)
{
    double *tally;
    TOISE_SCRATCH(context, tally, self->class_count);
    for (int64_t i = 0; i < query->x.rows; i++) {
        double *shares = query->result.data ? toise_row(query->result, i) : NULL;
        query->labels[i] = vote(self, rows + i * self->k, distances2 + i * self->k, tally, shares);
    }
    return TOISE_OK;
}

toise_status toise_require_neighbors(toise_context *context, int64_t count, toise_query *query)
{
    const int64_t asked = query->k;
    query->k = asked < count ? asked : count;
    return toise_require_voters(context, asked, count);
}

void toise_vote_neighbors(const toise_context *context, const toise_vote *self, toise_query *query)
{
    const int64_t count = query->x.rows * query->k;
    toise_sqrt(context, count, query->distances);
    for (int64_t i = 0; i < count; i++) {
        if (query->labels) {
            query->labels[i] = label_of(self, query->rows[i]);
        }
        if (self->origins) {
            query->rows[i] = (int64_t)self->origins[query->rows[i]];
        }
    }
}
