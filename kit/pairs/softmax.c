#include <toise/kit/softmax.h>

#include "pairs/small_classes.h"
#include "pairs/softmax_loops.h"

#include <toise/kit/voting.h>

/* At the start a row draws from about this many neighbours. With far fewer there is no gradient,
 * and with far more only the classes' means matter. */
enum { START_NEIGHBORS = 10 };

typedef struct {
    toise_pair_sum *pairs;
    toise_softmax_rule rule;
    /* Each position's nearest when last seen. It is still near, which bounds the row's reach. */
    int64_t *nearest;
} softmax;

toise_status toise_softmax_bind(const void *self, toise_context *context, toise_binding *binding)
{
    softmax *made;
    TOISE_SCRATCH(context, made, 1);
    TOISE_TRY(
        toise_pair_sum_new(context, binding->data, binding->z, TOISE_OTHER_ROWS, &made->pairs));
    TOISE_SCRATCH(context, made->nearest, binding->z.rows);
    for (int64_t i = 0; i < binding->z.rows; i++) {
        made->nearest[i] = i > 0 ? i - 1 : 1;
    }
    binding->state = made;
    return warn_of_small_classes(context, binding->data, 1, "only keeps other rows away");
}

static void weigh(void *state, const toise_context *context, toise_pair_tile *tile)
{
    softmax *self = state;
    const softmax_loops *loops = TOISE_SIMD_SELECT(context, softmax_loops);
    softmax_sums sums;
    loops->exponentiate(self->pairs, tile, &sums);
    double classmate_factors[TOISE_PAIR_GROUP] = {0};
    double other_factors[TOISE_PAIR_GROUP] = {0};
    for (int64_t g = 0; g < TOISE_PAIR_GROUP && tile->first + g < self->pairs->count; g++) {
        const int64_t i = tile->first + g;
        self->nearest[i] = sums.nearest[g];
        const toise_softmax_row row = {
            .classmates = self->pairs->data->class_sizes[(int64_t)self->pairs->labels[i]] - 1,
            .log_total = log(sums.total[g]) - sums.nearest2[g],
            .classmate_share = sums.classmates[g] / sums.total[g],
        };
        if (row.classmates > 0) {
            const toise_softmax_term term = self->rule(row);
            tile->value += term.value;
            classmate_factors[g] = term.classmate_slope / sums.total[g];
            other_factors[g] = term.other_slope / sums.total[g];
        }
    }
    loops->scale(self->pairs, tile, classmate_factors, other_factors);
}

toise_status toise_softmax_add(toise_context *context, toise_binding *binding,
                               toise_softmax_rule rule)
{
    softmax *self = binding->state;
    toise_pair_sum *rows = self->pairs;
    self->rule = rule;
    TOISE_TRY(toise_pair_sum_load(context, rows, binding->z));
    for (int64_t i = 0; i < rows->count; i++) {
        const int64_t j = self->nearest[i];
        const double near2 =
            toise_distance2(context, rows->z.columns, toise_row(rows->z, i), toise_row(rows->z, j));
        rows->reach2[i] = near2 * (1 + TOISE_PAIR_ERROR) + SOFTMAX_RANGE;
    }
    return toise_pair_sum_run(context, rows, weigh, self, &binding->value, binding->gradient);
}

toise_status toise_softmax_start_scale(const void *self, toise_context *context,
                                       toise_binding *binding)
{
    const toise_matrix z = binding->z;
    toise_array *rows;
    toise_index *index;
    TOISE_HOLD(context, rows, toise_array_copy(context, z, &rows));
    TOISE_HOLD(context, index, toise_index_new(context, rows, &index));
    /* Each row finds itself first. */
    const int64_t k = z.rows < START_NEIGHBORS + 1 ? z.rows : START_NEIGHBORS + 1;
    toise_lookup lookup;
    TOISE_TRY(toise_lookup_new(context, z, k, &lookup));
    TOISE_TRY(toise_index_search(context, index, &lookup));
    double gap2 = 0;
    for (int64_t i = 0; i < z.rows; i++) {
        gap2 += (lookup.distances2[i * k + k - 1] - lookup.distances2[i * k + 1]) / (double)z.rows;
    }
    binding->scale = toise_unit_scale(gap2);
    return TOISE_OK;
}
