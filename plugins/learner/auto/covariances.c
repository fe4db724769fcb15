#include "covariances.h"

#include "parts.h"

#include <toise/definiteness.h>
#include <toise/row_source.h>

enum {
    /* So many rows that are no covariances, and no other, show that the data are something else. */
    FIRST_ROWS = 16,
};

/* A vote of neighbours decomposes a matrix for each pair of rows, at a cost of n^2 p^3. */
static const double most_vote_work = 2e9;

toise_status list_tangent_stages(toise_context *context, const toise_data *data,
                                 toise_list **stages, int64_t *odd_row)
{
    const int64_t order = data->row_shape.rows;
    TOISE_HOLD(context, *stages, toise_list_new(context, stages));
    *odd_row = -1;
    if (order < 2 || order != data->row_shape.columns || data->column_types) {
        return TOISE_OK;
    }
    toise_matrix row;
    int64_t odd_count = 0;
    bool are_singular = false;
    TOISE_TRY(toise_scratch_matrix(context, 1, data->x.columns, &row));
    for (int64_t i = 0; i < data->x.rows; i++) {
        toise_definiteness found;
        TOISE_TRY(toise_array_read(context, data->array, i, row));
        TOISE_TRY(toise_find_definiteness(context, toise_view(row.data, order, order), &found));
        are_singular |= found == TOISE_SEMIDEFINITE;
        if (found < TOISE_SEMIDEFINITE && odd_count++ == 0) {
            *odd_row = i;
        }
        if (2 * odd_count > data->x.rows || (odd_count == FIRST_ROWS && odd_count == i + 1)) {
            *odd_row = -1;
            return TOISE_OK;
        }
    }
    if (odd_count > 0) {
        return TOISE_OK;
    }
    if (are_singular) {
        TOISE_TRY(add_parsed(context, "shrink{ toward = \"mean\" }", *stages));
    }
    return add_parsed(context, "tangent", *stages);
}

toise_status take_tangents(toise_context *context, toise_fitting *fitting, const toise_list *stages,
                           const toise_data **data)
{
    const toise_part *learner = NULL;
    toise_model *model = NULL;
    toise_data *tangents = NULL;
    TOISE_TRY(make_composite(context, "pipeline", stages, &learner));
    TOISE_HOLD(context, model, toise_fit(context, learner, *data, 0, &model));
    TOISE_HOLD(context, tangents, toise_transform_data(context, model, *data, &tangents));
    *data = tangents;
    return fitting ? toise_add_model(context, fitting, model) : TOISE_OK;
}

/* A source's power scales its part of the matrix, which the logarithm turns into a sum. So what is
 * to be predicted is often linear in the tangent vector. A linear kernel_ridge would not do: these
 * vectors sum to zero, so if they are wide the others give a left-out row's outcome away. */
toise_status add_tangent_predictors(toise_context *context, const toise_data *data,
                                    toise_list *learners)
{
    if (!data->labels) {
        return add_parsed(context, "rml", learners);
    }
    TOISE_TRY(add_parsed(context, "pipeline{ rml, centroid }", learners));
    return add_parsed(context, "centroid", learners);
}

/* The learner follows the stages that come before `tangent`. */
static toise_status add_on_manifold(toise_context *context, const toise_list *stages,
                                    const char *text, toise_list *learners)
{
    const toise_part *learner = NULL;
    TOISE_TRY(parse_part(context, text, &learner));
    TOISE_TRY(prepend_stages(context, stages, toise_list_count(stages) - 1, &learner));
    return toise_list_add(context, learners, toise_part_value(learner));
}

toise_status add_geodesic_learners(toise_context *context, const toise_data *data,
                                   const toise_list *stages, toise_list *learners)
{
    if (data->labels) {
        TOISE_TRY(add_on_manifold(context, stages, "centroid{ manifold = \"spd\" }", learners));
    }
    if (pow((double)data->x.rows, 2) * pow(data->row_shape.rows, 3) <= most_vote_work) {
        TOISE_TRY(add_on_manifold(context, stages, "knn{ manifold = \"spd\" }", learners));
    }
    return TOISE_OK;
}
