/* Maps points of a manifold to orthonormal coordinates of the tangent space at their mean. Lengths
 * are then distances from the mean, and any learner for vectors can follow (Barachant, Bonnet,
 * Congedo and Jutten, 2012). */
#include <toise/kit/geometry.h>
#include <toise/kit/points.h>
#include <toise/kit/spaces.h>

typedef struct {
    const toise_part *manifold;
} tangent;

static const toise_option options[] = {
    TOISE_SUBPART(tangent, manifold, "manifold", "spd", "The manifold that each row is a point of"),
    {0},
};

typedef struct {
    toise_space space;
    double *mean; /* As a point. */
    /* At most one of these has data. With neither, a tangent is its own coordinates. */
    toise_matrix frame;    /* See toise_space_frame. */
    toise_matrix rotation; /* See save_rotation. */
} tangent_stage;

/* Whether tangents are those of the kit's positive definite matrices: F^-1 V F^-T, packed. */
static bool is_affine_invariant(const toise_space *space)
{
    const toise_manifold *slots = (const toise_manifold *)toise_part_plugin(space->manifold);
    return slots->sizes == toise_spd_sizes && slots->factor == toise_spd_factor && !slots->inner;
}

/* The custom is to whiten by the symmetric root of the mean M, whose factor is F = M^(1/2) Q. */
static toise_status save_rotation(toise_context *context, toise_map *state,
                                  const toise_space *space, const double *mean)
{
    toise_matrix factor;
    double unused = 0;
    TOISE_TRY(toise_scratch_matrix(context, space->rows, space->rows, &factor));
    TOISE_TRY(toise_space_factor(context, space, mean, factor.data, NULL, &unused));
    TOISE_TRY(toise_orthonormalize(context, factor));
    return toise_map_set_matrix(context, state, "rotation", factor);
}

/* A tangent's frame may depend on how its point was made, so `mean` is made as `open` makes it. */
static toise_status save_coordinates(toise_context *context, toise_map *state,
                                     const toise_space *space, toise_matrix matrix)
{
    double *mean = NULL;
    toise_matrix frame;
    TOISE_SCRATCH(context, mean, space->point_size);
    TOISE_TRY(toise_space_project(context, space, matrix, mean));
    if (is_affine_invariant(space)) {
        return save_rotation(context, state, space, mean);
    }
    TOISE_TRY(toise_space_frame(context, space, mean, &frame));
    return frame.data ? toise_map_set_matrix(context, state, "frame", frame) : TOISE_OK;
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const toise_data *data = fitting->data;
    toise_points given;
    toise_matrix mean;
    toise_map *state = NULL;
    TOISE_TRY(toise_data_points(context, ((const tangent *)self)->manifold, data, &given));
    TOISE_TRY(toise_scratch_matrix(context, given.space.rows, given.space.columns, &mean));
    TOISE_TRY(toise_group_means(context, &given, NULL, data->weights, NULL,
                                toise_view(mean.data, 1, data->x.columns)));
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    TOISE_TRY(toise_space_save(context, state, &given.space));
    TOISE_TRY(toise_map_set_matrix(context, state, "mean", mean));
    TOISE_TRY(save_coordinates(context, state, &given.space, mean));
    TOISE_TRY(toise_map_set_matrix(context, fitting->report, "mean", mean));
    return toise_add_stage(context, fitting, state);
}

static toise_status open_stage(void *stage, toise_context *context, toise_opening *opening)
{
    tangent_stage *self = stage;
    const toise_space *space = &self->space;
    const toise_map *state = opening->state;
    toise_matrix mean;
    TOISE_TRY(toise_space_open(context, opening, &self->space));
    TOISE_TRY(toise_expect_matrix(context, state, "mean", space->rows, space->columns, &mean));
    opening->cache = self->mean =
        toise_object_new(context, space->point_size, sizeof *self->mean, NULL);
    if (!self->mean) {
        return TOISE_NO_MEMORY;
    }
    opening->outputs = space->tangent_size;
    if (is_affine_invariant(space)) {
        TOISE_TRY(toise_expect_matrix(context, state, "rotation", space->rows, space->rows,
                                      &self->rotation));
    } else if (toise_map_find(state, "frame") >= 0) {
        TOISE_TRY(
            toise_expect_matrix(context, state, "frame", -1, space->tangent_size, &self->frame));
        opening->outputs = self->frame.rows;
    }
    return toise_space_project(context, space, mean, self->mean);
}

/* The upper triangle of Q T Q^T, row by row, with the entries off the diagonal times sqrt(2). */
static toise_status write_triangle(toise_context *context, toise_matrix rotation,
                                   const double *packed, double *coordinates)
{
    toise_matrix whole;
    TOISE_TRY(toise_scratch_matrix(context, rotation.rows, rotation.rows, &whole));
    toise_unpack_symmetric(packed, 1, whole);
    TOISE_TRY(toise_congruence(context, TOISE_ABT, rotation, whole));
    for (int64_t i = 0; i < whole.rows; i++) {
        for (int64_t j = i; j < whole.rows; j++) {
            *coordinates++ = (i == j ? 1 : M_SQRT2) * toise_row(whole, i)[j];
        }
    }
    return TOISE_OK;
}

typedef struct {
    const tangent_stage *stage;
    const toise_query *query;
} mapping;

static toise_status map_row(void *state, toise_context *context, int64_t i)
{
    const mapping *job = state;
    const tangent_stage *self = job->stage;
    const toise_matrix coordinates = toise_rows(job->query->result, i, 1);
    double *point = NULL;
    toise_matrix logarithm;
    TOISE_SCRATCH(context, point, self->space.point_size);
    TOISE_TRY(toise_scratch_matrix(context, 1, self->space.tangent_size, &logarithm));
    TOISE_TRY(toise_query_point(context, &self->space, job->query, i, point));
    TOISE_TRY(toise_space_log(context, &self->space, self->mean, point, logarithm.data));
    if (self->rotation.data) {
        return write_triangle(context, self->rotation, logarithm.data, coordinates.data);
    }
    if (self->frame.data) {
        toise_multiply(context, TOISE_ABT, logarithm, self->frame, coordinates);
    } else {
        toise_copy(logarithm, coordinates);
    }
    return TOISE_OK;
}

static toise_status transform(const void *stage, toise_context *context, toise_query *query)
{
    const tangent_stage *self = stage;
    return toise_space_loop(context, &self->space, query->x.rows, 2, map_row,
                            &(mapping){self, query});
}

TOISE_LEARNER(tangent, .help = "Maps points of a manifold to the tangent space at their mean",
              .flags = TOISE_TAKES_WEIGHTS | TOISE_UNSUPERVISED, .options = options, .fit = fit,
              .stage_size = sizeof(tangent_stage), .open = open_stage, .transform = transform);
