/* The contrastive objective in double precision, a tile of rows at a time. */
#include "contrastive.h"

#include <toise/kit/cosine.h>

enum { TILE_ROWS = 128 };

static const toise_option options[] = {
    TOISE_RANGE(contrastive, temperature, 0.1, 1e-4, 1e4,
                "Divides the cosines; the lower, the more the nearest rows count"),
    TOISE_RANGE(contrastive, uniform, 0, 0, 1,
                "From 0, where the nearest matches count most, to 1, where all count alike"),
    TOISE_SWITCH(contrastive, single, false,
                 "Whether batches are computed in single precision, several times as fast"),
    {0},
};

static toise_status bind(const void *self, toise_context *context, toise_binding *binding)
{
    const toise_relations *relations = NULL;
    TOISE_TRY(toise_relations_new(context, binding->data, &relations));
    binding->state = (void *)relations;
    return TOISE_OK;
}

/* Writes the soft-max of the logits whose kind is from `least` to TOISE_ROWS_MATCH, with 0 for the
 * others, and returns the log of the sum of their exponentials. */
static double softmax(const toise_context *context, int64_t count, const double *logits,
                      const int8_t *kinds, int8_t least, double *shares)
{
    double largest = -INFINITY;
    for (int64_t j = 0; j < count; j++) {
        shares[j] = kinds[j] >= least && kinds[j] <= TOISE_ROWS_MATCH ? logits[j] : -INFINITY;
        largest = shares[j] > largest ? shares[j] : largest;
    }
    for (int64_t j = 0; j < count; j++) {
        shares[j] -= largest;
    }
    toise_exp(context, count, shares);
    const double total = toise_sum(context, count, shares);
    toise_scale(context, count, 1 / total, shares);
    return largest + log(total);
}

/* Returns a row's cost, and replaces its logits by the cost's slopes. `room` has two rows. */
static double evaluate_row(const toise_context *context, const contrastive *self,
                           const int8_t *kinds, toise_matrix room, double *logits)
{
    const int64_t count = room.columns;
    double matches = 0;
    double match_sum = 0;
    for (int64_t j = 0; j < count; j++) {
        matches += kinds[j] == TOISE_ROWS_MATCH;
        match_sum += kinds[j] == TOISE_ROWS_MATCH ? logits[j] : 0;
    }
    if (matches == 0) {
        toise_fill(toise_view(logits, 1, count), 0);
        return 0;
    }
    double *among_all = toise_row(room, 0);
    double *among_matches = toise_row(room, 1);
    const double log_all = softmax(context, count, logits, kinds, TOISE_ROWS_DIFFER, among_all);
    const double log_matches =
        softmax(context, count, logits, kinds, TOISE_ROWS_MATCH, among_matches);
    for (int64_t j = 0; j < count; j++) {
        logits[j] = among_all[j] - (1 - self->uniform) * among_matches[j] -
                    (kinds[j] == TOISE_ROWS_MATCH ? self->uniform / matches : 0);
    }
    return log_all - (1 - self->uniform) * log_matches -
           self->uniform * (match_sum / matches + log(matches));
}

static toise_status evaluate_double(toise_context *context, const contrastive *self,
                                    toise_matrix unit, toise_binding *binding)
{
    const double sharpness = 1 / self->temperature;
    const toise_matrix searched = toise_rows(unit, 0, searched_rows(binding->data));
    toise_matrix logits;
    toise_matrix room;
    int8_t *kinds = NULL;
    TOISE_TRY(toise_scratch_matrix(context, TILE_ROWS, searched.rows, &logits));
    TOISE_TRY(toise_scratch_matrix(context, 2, searched.rows, &room));
    TOISE_SCRATCH(context, kinds, unit.rows);
    for (int64_t first = binding->data->document_count; first < unit.rows; first += TILE_ROWS) {
        const toise_matrix rows = toise_rows(unit, first, TILE_ROWS);
        const toise_matrix tile = toise_rows(logits, 0, rows.rows);
        toise_multiply(context, TOISE_ABT, rows, searched, tile);
        toise_scale(context, tile.rows * tile.columns, sharpness, tile.data);
        for (int64_t i = 0; i < tile.rows; i++) {
            toise_relations_of(binding->state, first + i, kinds);
            binding->value += evaluate_row(context, self, kinds, room, toise_row(tile, i));
        }
        toise_multiply_add(context, TOISE_AB, sharpness, tile, searched,
                           toise_rows(binding->gradient, first, TILE_ROWS));
        toise_multiply_add(context, TOISE_ATB, sharpness, tile, rows,
                           toise_rows(binding->gradient, 0, searched.rows));
        TOISE_TRY(toise_poll(context));
    }
    return TOISE_OK;
}

static toise_status evaluate(const void *self, toise_context *context, toise_binding *binding)
{
    const toise_matrix z = binding->z;
    if (suits_single(self, z.rows)) {
        return evaluate_single(context, self, binding);
    }
    toise_matrix unit;
    double *factors = NULL;
    TOISE_TRY(toise_scratch_matrix(context, z.rows, z.columns, &unit));
    TOISE_SCRATCH(context, factors, z.rows);
    toise_unit_rows(context, z, unit, factors);
    TOISE_TRY(evaluate_double(context, self, unit, binding));
    toise_unit_rows_gradient(context, unit, factors, binding->gradient);
    return TOISE_OK;
}

TOISE_OBJECTIVE(contrastive, .help = "The log-loss of finding a row's matches by their cosine",
                .flags = TOISE_USES_PAIRS | TOISE_USES_TRIPLETS, .options = options, .bind = bind,
                .evaluate = evaluate);
