/* The linear stage, ((x - center) * scales) components, which most learners end in; and a model's
 * linear stages multiplied out. The centre stays apart, so that shifted data lose no digits. */
#include "model/linear.h"

#include "vector/vector.h"

/* Each part is NULL where it is absent. */
typedef struct {
    const double *center;
    const double *scales;
    toise_matrix components;
} linear_map;

enum {
    TILE_ROWS = 256,
    FEW_ROWS = 2, /* BLAS would spend longer on its lock and its packing than on these. */
};

static toise_status open_optional(toise_context *context, const toise_map *state, const char *key,
                                  int64_t rows, int64_t columns, toise_matrix *matrix)
{
    *matrix = (toise_matrix){0};
    return toise_map_find(state, key) < 0
               ? TOISE_OK
               : toise_expect_matrix(context, state, key, rows, columns, matrix);
}

static toise_status open_linear(void *self, toise_context *context, toise_opening *opening)
{
    linear_map *map = self;
    toise_matrix center;
    toise_matrix scales;
    TOISE_TRY(open_optional(context, opening->state, "center", 1, opening->inputs, &center));
    TOISE_TRY(open_optional(context, opening->state, "scales", 1, opening->inputs, &scales));
    TOISE_TRY(open_optional(context, opening->state, "components", opening->inputs, -1,
                            &map->components));
    map->center = center.data;
    map->scales = scales.data;
    opening->outputs = map->components.data ? map->components.columns : opening->inputs;
    opening->keeps_columns = !map->components.data;
    return TOISE_OK;
}

static void standardize(const linear_map *map, toise_matrix x, toise_matrix to)
{
    if (map->center) {
        toise_subtract_row(x, map->center, to);
    } else {
        toise_copy(x, to);
    }
    for (int64_t i = 0; map->scales && i < to.rows; i++) {
        double *row = toise_row(to, i);
        for (int64_t j = 0; j < to.columns; j++) {
            row[j] *= map->scales[j];
        }
    }
}

static toise_status map_rows(toise_context *context, const linear_map *map, toise_matrix x,
                             toise_matrix z)
{
    if (!map->components.data) {
        standardize(map, x, z);
        return TOISE_OK;
    }
    if (map->center || map->scales) {
        const double *tile = toise_scratch_raw(context, x.rows * x.columns, sizeof *tile);
        if (!tile) {
            return TOISE_NO_MEMORY;
        }
        standardize(map, x, toise_view(tile, x.rows, x.columns));
        x = toise_view(tile, x.rows, x.columns);
    }
    if (x.rows > FEW_ROWS) {
        toise_multiply(context, TOISE_AB, x, map->components, z);
        return TOISE_OK;
    }
    toise_fill(z, 0);
    for (int64_t i = 0; i < x.rows; i++) {
        TOISE_SIMD_SELECT(context, vector)
            ->add_product(toise_row(x, i), map->components, toise_row(z, i));
    }
    return TOISE_OK;
}

typedef struct {
    const linear_map *map;
    const toise_query *query;
} tiling;

static toise_status map_tile(void *state, toise_context *context, int64_t index)
{
    const tiling *job = state;
    return map_rows(context, job->map, toise_rows(job->query->x, index * TILE_ROWS, TILE_ROWS),
                    toise_rows(job->query->result, index * TILE_ROWS, TILE_ROWS));
}

static toise_status transform(const void *self, toise_context *context, toise_query *query)
{
    const linear_map *map = self;
    if (query->x.rows <= TILE_ROWS) {
        return map_rows(context, map, query->x, query->result);
    }
    const double work =
        (double)(query->x.rows * query->x.columns) * (double)(1 + map->components.columns);
    return toise_parallel(context, (query->x.rows + TILE_ROWS - 1) / TILE_ROWS, work, map_tile,
                          &(tiling){map, query});
}

static toise_status affine(const void *self, toise_context *context, toise_query *query)
{
    const linear_map *map = self;
    if (map->components.data) {
        toise_copy(map->components, query->result);
    } else {
        toise_set_identity(query->result);
    }
    toise_fill(query->other, 0);
    for (int64_t j = 0; j < query->result.rows; j++) {
        double *row = toise_row(query->result, j);
        toise_scale(context, query->result.columns, map->scales ? map->scales[j] : 1, row);
        toise_add_scaled(context, query->result.columns, map->center ? -map->center[j] : 0, row,
                         query->other.data);
    }
    return TOISE_OK;
}

static const toise_learner linear_slots = {.stage_size = sizeof(linear_map),
                                           .open = open_linear,
                                           .transform = transform,
                                           .affine = affine};

/* The stage that changes nothing, which rows can skip. */
static toise_status open_identity(void *self, toise_context *context, toise_opening *opening)
{
    return TOISE_OK;
}

static const toise_learner identity_slots = {.open = open_identity};

const toise_learner *linear_slots_for(const toise_map *state)
{
    const bool acts = toise_map_find(state, "center") >= 0 ||
                      toise_map_find(state, "scales") >= 0 ||
                      toise_map_find(state, "components") >= 0;
    return acts ? &linear_slots : &identity_slots;
}

bool linear_product_of(const stage *which, const double **center, toise_matrix *components)
{
    const linear_map *map = (const void *)which->self;
    if (which->slots != &linear_slots || map->scales || !map->components.data) {
        return false;
    }
    *center = map->center;
    *components = map->components;
    return true;
}

toise_status toise_add_linear_stage(toise_context *context, toise_fitting *fitting,
                                    const double *center, const double *scales,
                                    const toise_matrix *components)
{
    const int64_t inputs = fitting_width(fitting);
    toise_map *state = NULL;
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    TOISE_TRY(toise_map_set(context, state, "linear", toise_boolean(true)));
    if (center) {
        TOISE_TRY(toise_map_set_matrix(context, state, "center", toise_view(center, 1, inputs)));
    }
    if (scales) {
        TOISE_TRY(toise_map_set_matrix(context, state, "scales", toise_view(scales, 1, inputs)));
    }
    if (components) {
        TOISE_TRY(toise_map_set_matrix(context, state, "components", *components));
    }
    return fitting_add_stage(context, fitting, linear_slots_for(state), state);
}

/* A map is the rows of L, and then b. Follows it by a stage, in scratch. */
static toise_status compose(toise_context *context, const stage *next, toise_matrix *map)
{
    if (!next->slots->affine && (next->plugin->flags & TOISE_TAKES_COLUMNS)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the model is not linear, because its %s stage reads dates, categories "
                          "or text: use transform, or fit it without those columns",
                          next->plugin->name);
    }
    if (!next->slots->affine) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the model is not linear, because of its %s stage: use transform",
                          next->plugin->name);
    }
    toise_matrix own;
    TOISE_TRY(toise_scratch_matrix(context, next->inputs + 1, next->outputs, &own));
    toise_query query = {.result = toise_rows(own, 0, next->inputs),
                         .other = toise_rows(own, next->inputs, 1)};
    TOISE_TRY(stage_call(context, next, next->slots->affine, &query));
    if (!map->data) {
        *map = own;
        return TOISE_OK;
    }
    toise_matrix product;
    TOISE_TRY(toise_scratch_matrix(context, map->rows, next->outputs, &product));
    toise_copy(query.other, toise_rows(product, product.rows - 1, 1));
    toise_multiply_add(context, TOISE_AB, 1, *map, query.result, product);
    *map = product;
    return TOISE_OK;
}

static toise_status multiply_out(toise_context *context, const toise_model *model,
                                 toise_array **components, toise_array **offset)
{
    const int64_t inputs = model->origin.inputs;
    toise_matrix map = {0};
    for (int64_t i = 0; i < model->stage_count; i++) {
        const stage *next = model->stages[i];
        if (next->distance) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "the model is not linear: %s has a distance of its own",
                              next->plugin->name);
        }
        if (next->slots->transform) {
            TOISE_TRY(compose(context, next, &map));
        }
    }
    if (!map.data) {
        TOISE_TRY(toise_scratch_matrix(context, inputs + 1, inputs, &map));
        toise_set_identity(map);
    }
    toise_array *l = NULL;
    TOISE_HOLD(context, l, toise_array_copy(context, toise_rows(map, 0, inputs), &l));
    if (offset) {
        TOISE_TRY(toise_array_copy(context, toise_rows(map, inputs, 1), offset));
    }
    *components = toise_retain(l);
    return TOISE_OK;
}

toise_status toise_model_components(toise_context *context, const toise_model *model,
                                    toise_array **components, toise_array **offset)
{
    const toise_mark mark = toise_scratch_mark(context);
    const toise_status status = multiply_out(context, model, components, offset);
    toise_rewind(context, mark, status);
    return status; /* The analyser cannot see that toise_rewind returns it. */
}

toise_status toise_model_affine(toise_context *context, const toise_model *model,
                                toise_array **components, toise_array **offset, bool *normalize)
{
    toise_model front = *model;
    int64_t last = model->stage_count - 1;
    while (last > 0 && !model->stages[last]->slots->transform && !model->stages[last]->distance) {
        last--;
    }
    *normalize = model->stages[last]->slots->flags & TOISE_NORMALIZES;
    front.stage_count = *normalize ? last : model->stage_count;
    return toise_model_components(context, &front, components, offset);
}

toise_status toise_model_metric(toise_context *context, const toise_model *model,
                                toise_array **metric)
{
    toise_array *l = NULL;
    TOISE_TRY(toise_model_components(context, model, &l, NULL));
    const int64_t inputs = model->origin.inputs;
    const toise_status status = toise_array_new(context, inputs, inputs, metric);
    if (status == TOISE_OK) {
        toise_gram(context, TOISE_ABT, l->matrix, (*metric)->matrix);
    }
    toise_release(l);
    return status;
}
