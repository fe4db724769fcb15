#include "stage.h"

#include <string.h>

typedef struct {
    toise_flat_map *map;
    const void *voters;
    float parameters[];
} cache;

static void destroy_cache(void *object)
{
    toise_release(((cache *)object)->map);
    toise_release(((cache *)object)->voters);
}

toise_status open_networks(network_stage *self, toise_context *context, toise_opening *opening)
{
    const toise_map *state = opening->state;
    const int64_t classes = self->class_count = opening->class_count;
    toise_value map;
    toise_matrix parameters;
    TOISE_TRY(open_ramps(context, state, opening->inputs, &self->coder));
    TOISE_TRY(toise_expect(context, state, "map", TOISE_PART, &map));
    if (strcmp(toise_part_plugin(map.part)->name, "network") != 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "\"map\" must be map.network");
    }
    TOISE_TRY(toise_expect_matrix(context, state, "parameters", -1, -1, &parameters));
    TOISE_TRY(
        toise_expect_integer(context, state, "dims", 1, classes > 0 ? INT16_MAX : 1, &self->dims));
    TOISE_TRY(toise_expect_matrix(context, state, "readouts", parameters.rows * (self->dims + 1),
                                  classes > 0 ? classes : 1, &self->readouts));
    if (classes == 0) {
        TOISE_TRY(toise_expect_matrix(context, state, "target", 1, 2, &self->target));
        TOISE_TRY(toise_open_number_calibration(context, state, &self->calibration));
    }
    const size_t count = (size_t)(parameters.rows * parameters.columns);
    cache *kept = toise_object_new(context, 1, sizeof *kept + count * sizeof(float), destroy_cache);
    opening->cache = kept;
    if (!kept) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(
        toise_flat_map_new(context, map.part, self->coder.codes.columns, self->dims, &kept->map));
    if (toise_flat_map_size(kept->map) != parameters.columns) {
        return TOISE_FAIL(context, TOISE_INVALID, "\"parameters\" does not have the map's size");
    }
    self->map = kept->map;
    self->parameters = toise_floats_view(kept->parameters, parameters.rows, parameters.columns);
    toise_to_floats(context, parameters, self->parameters);
    opening->outputs = self->dims;
    return TOISE_OK;
}

toise_status open_stage(void *stage, toise_context *context, toise_opening *opening)
{
    network_stage *self = stage;
    TOISE_TRY(open_networks(self, context, opening));
    opening->holds_rows = toise_map_find(opening->state, "rows") >= 0;
    if (!opening->holds_rows) {
        return TOISE_OK;
    }
    toise_opening rows = *opening;
    rows.cache = NULL;
    const toise_status status = toise_voters_open(context, &rows, self->dims, NULL, &self->voters);
    ((cache *)opening->cache)->voters = rows.cache;
    return status;
}

toise_status add_scores(toise_context *context, const toise_flat_map *map, const float *parameters,
                        toise_matrix readout, toise_floats codes, double share, toise_matrix scores)
{
    const toise_mark mark = toise_scratch_mark(context);
    const int64_t dims = readout.rows - 1;
    toise_matrix z;
    TOISE_TRY(toise_scratch_matrix(context, codes.rows, dims + 1, &z));
    toise_fill(toise_columns(z, dims, 1), 1);
    TOISE_TRY(toise_flat_map_embed(context, map, parameters, codes, toise_columns(z, 0, dims)));
    toise_multiply_add(context, TOISE_AB, share, z, readout, scores);
    return toise_rewind(context, mark, TOISE_OK);
}

typedef struct {
    const network_stage *stage;
    const toise_query *query;
    bool embeds; /* It wants the first network's embedding, and not the mean of all the scores. */
} tiling;

static toise_status run_tile(void *state, toise_context *context, int64_t index)
{
    const tiling *job = state;
    const network_stage *self = job->stage;
    const toise_matrix x = toise_rows(job->query->x, index * TILE_ROWS, TILE_ROWS);
    const toise_matrix result = toise_rows(job->query->result, index * TILE_ROWS, TILE_ROWS);
    const int64_t count = self->parameters.rows;
    toise_floats codes;
    TOISE_TRY(toise_scratch_floats(context, x.rows, self->coder.codes.columns, &codes));
    TOISE_TRY(code_rows(context, &self->coder, x, NULL, codes));
    if (job->embeds) {
        return toise_flat_map_embed(context, self->map, self->parameters.data, codes, result);
    }
    toise_fill(result, 0);
    for (int64_t i = 0; i < count; i++) {
        TOISE_TRY(add_scores(context, self->map, toise_floats_row(self->parameters, i),
                             toise_rows(self->readouts, i * (self->dims + 1), self->dims + 1),
                             codes, 1 / (double)count, result));
    }
    if (!toise_is_finite(result)) {
        return TOISE_FAIL(context, TOISE_DOMAIN, "network gives a score that is not finite");
    }
    if (self->class_count > 0) {
        toise_soft_max(context, result);
    }
    return TOISE_OK;
}

static toise_status run_tiles(toise_context *context, tiling job)
{
    const int64_t rows = job.query->x.rows;
    const toise_floats parameters = job.stage->parameters;
    const double work = (double)rows * (double)(parameters.rows * parameters.columns) / 4;
    return toise_parallel(context, (rows + TILE_ROWS - 1) / TILE_ROWS, work, run_tile, &job);
}

toise_status transform(const void *stage, toise_context *context, toise_query *query)
{
    return run_tiles(context, (tiling){stage, query, .embeds = true});
}

toise_status predict_probabilities(const void *stage, toise_context *context, toise_query *query)
{
    return run_tiles(context, (tiling){stage, query, .embeds = false});
}

toise_status predict_classes(const void *stage, toise_context *context, toise_query *query)
{
    const int64_t classes = ((const network_stage *)stage)->class_count;
    return toise_predict_most_probable(stage, context, query, classes, predict_probabilities);
}

toise_status predict_numbers(const void *stage, toise_context *context, toise_query *query)
{
    const network_stage *self = stage;
    const toise_number_calibration restore = {self->target.data[0], self->target.data[1], 0};
    TOISE_TRY(run_tiles(context, (tiling){stage, query, .embeds = false}));
    toise_calibrate_numbers(restore, query->result);
    toise_calibrate_numbers(self->calibration, query->result);
    return TOISE_OK;
}

toise_status find_neighbors(const void *stage, toise_context *context, toise_query *query)
{
    const network_stage *self = stage;
    if (!self->voters) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the model holds no training rows, and so finds no neighbors: fit it "
                          "with keep_rows = true");
    }
    toise_query own = *query;
    TOISE_TRY(toise_scratch_matrix(context, own.x.rows, self->dims, &own.result));
    TOISE_TRY(transform(stage, context, &own));
    own.x = own.result;
    const toise_status status = toise_voters_neighbors(stage, context, &own);
    query->k = own.k;
    return status;
}
