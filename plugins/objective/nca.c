/* Neighbourhood components analysis (Goldberger, Roweis, Hinton and Salakhutdinov, 2004): minus the
 * expected number of rows that get their own class from a neighbour drawn by the soft-max. */
#include <toise/kit/softmax.h>

#include <toise/neighbors.h>

/* At the start a row draws from about this many neighbours. With far fewer there is no gradient,
 * and with far more only the classes' means matter. */
enum { START_NEIGHBORS = 10 };

static toise_softmax_term rule(toise_softmax_row row)
{
    const double share = row.classmate_share;
    return (toise_softmax_term){
        .value = -share, .classmate_slope = 1 - share, .other_slope = -share};
}

static toise_status evaluate(const void *self, toise_context *context, toise_binding *binding)
{
    return toise_softmax_add(context, binding, rule);
}

static toise_status start_scale(const void *self, toise_context *context, toise_binding *binding)
{
    const toise_matrix z = binding->z;
    toise_array *rows;
    toise_index *index;
    TOISE_HOLD(context, rows, toise_array_copy(context, z, &rows));
    TOISE_HOLD(context, index, toise_index_new(context, rows, &index));
    /* Each row finds itself first. */
    const int64_t k = z.rows < START_NEIGHBORS + 1 ? z.rows : START_NEIGHBORS + 1;
    toise_lookup lookup = {.size = sizeof lookup, .queries = z, .k = k};
    TOISE_SCRATCH(context, lookup.rows, z.rows * k);
    TOISE_SCRATCH(context, lookup.distances2, z.rows * k);
    TOISE_TRY(toise_index_search(context, index, &lookup));
    double gap2 = 0;
    for (int64_t i = 0; i < z.rows; i++) {
        gap2 += (lookup.distances2[i * k + k - 1] - lookup.distances2[i * k + 1]) / (double)z.rows;
    }
    binding->scale = toise_unit_scale(gap2);
    return TOISE_OK;
}

TOISE_OBJECTIVE(nca, .help = "The chance that a row's soft nearest neighbour is a classmate",
                .bind = toise_softmax_bind, .evaluate = evaluate, .start_scale = start_scale);
